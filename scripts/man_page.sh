#!/usr/bin/env bash
# Usage: man_page.sh PROGRAM PAGE
# Sets the emfit command's own help as a man page, with a section for each of its commands.
set -euo pipefail
export LC_ALL=C
program=$1
page=$2

# Help is made of paragraphs, "Headings:", and under those either examples or entries. An entry's
# term starts in column 3, and its text in column 25, on that line or the next.
to_roff() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" | awk -v heading="$1" '
        function line(text) { sub(/^ +/, "", text); print "\\&" text }
        function end_examples() { if (in_examples) print ".EE"; in_examples = 0 }
        /^$/ { end_examples(); is_new = 1; next }
        /^[A-Z][^.:]*:$/ && is_new {
            sub(/:$/, "")
            print heading " " (heading == ".SH" ? toupper($0) : $0)
            if (in_examples = /^Example/) print ".EX"
            is_new = 0
            next
        }
        is_new { print ".PP"; is_new = 0 }
        in_examples { print "\\&" substr($0, 3); next }
        /^Usage: / { print "\\fB" substr($0, 8) "\\fR"; next }
        /^  [^ ]/ {
            term = text = substr($0, 3)
            sub(/  .*/, "", term)
            print ".TP\n\\fB" term "\\fR"
            if (sub(/^([^ ]| [^ ])*  /, "", text)) line(text)
            next
        }
        { line($0) }
        END { end_examples() }'
}

help=$("$program" --help)
summary=$(sed -n '1s/^emfit \(.*\)\.$/\1/p' <<<"$help")
commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z]*\).*/\1/p' <<<"$help" | grep -vx help)
{
    echo ".nr HY 0" # no hyphenation, which would split the options' names
    echo ".TH EMFIT 1 \"\" \"$("$program" --version)\" \"User Commands\""
    printf '.ad l\n.SH NAME\nemfit \\- %s\n.SH SYNOPSIS\n' "$summary"
    sed 1,2d <<<"$help" | to_roff .SH
    for command in $commands; do
        echo ".SH EMFIT ${command^^}"
        "$program" help "$command" | sed '/^Models:/,/^$/d' | to_roff .SS
    done
} >"$page.part"
mv "$page.part" "$page"
