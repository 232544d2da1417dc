#!/usr/bin/env bash
# Usage: fuzz.sh BUILD_FOLDER CPU_SECONDS [PARSER...]
# Fuzzes each parser for that long. An input that fails is left in BUILD_FOLDER/found.
set -euo pipefail
seeds=$(realpath "$(dirname "$0")/../tests/fuzz/seeds")
cd "$1"
seconds=$2
shift 2
(($#)) || set -- "$seeds"/*
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=256
TIMEFORMAT='%3U %3S'

for parser in "${@##*/}"; do
    mkdir -p found "corpus/$parser"
    inputs=0 used=0 # milliseconds
    # The command frees nothing when it refuses an input, so each process takes only so many.
    while ((used < 1000 * seconds)); do
        if ! took=$({ time EMFIT_PARSER=$parser ./emfit_fuzz -runs=40000 -max_len=2048 \
            -max_total_time=$((seconds - used / 1000)) -timeout=${FUZZ_TIMEOUT:-20} -rss_limit_mb=6000 -use_value_profile=1 \
            -print_final_stats=1 -artifact_prefix="found/$parser-" "corpus/$parser" \
            "$seeds/$parser" &>"$parser.log"; } 2>&1); then
            tail -n 60 "$parser.log"
            exit 1
        fi
        read -r user system <<<"${took//[.,]/}"
        used=$((used + 10#$user + 10#$system))
        inputs=$((inputs + $(sed -n 's/^stat::number_of_executed_units: *//p' "$parser.log")))
    done
    echo "$parser: $inputs inputs in $((used / 1000)) s, and none failed"
done
