#!/usr/bin/env bash
# Usage: demo.sh BUILD_FOLDER
# Generates 4,000 samples of 200 values, each from its own mixture of two Gaussians, and fits them.
set -euo pipefail
build=$1
data=$build/demo.csv
fits=$build/demo-fits.csv

LC_ALL=C awk -v samples=4000 -v values=200 '
function normal() { return sqrt(-2 * log(1 - 0.999999 * rand())) * cos(6.283185307 * rand()) }
BEGIN {
    srand(1)
    printf "sample"
    for (i = 1; i <= values; i++) printf ",x%d", i
    for (sample = 1; sample <= samples; sample++) {
        weight = 0.25 + 0.5 * rand()
        upper_mean = 4 + 3 * rand()
        printf "\ns%04d", sample
        for (i = 1; i <= values; i++)
            printf ",%.4f", (rand() < weight ? normal() : upper_mean + 1.5 * normal())
    }
    print ""
}' >"$data"

command=("$build/emfit" fit gmm "$data" --rows -k 2 -o "$fits")
echo
echo "Each row of $data mixes N(0, 1), with a weight from 0.25 to 0.75, and N(4 to 7, 2.25)."
echo "\$ ${command[*]}"
"${command[@]}"

echo
echo "The first rows of $fits, rounded:"
head -n 6 "$fits" | LC_ALL=C awk -F, '{
    for (i = 1; i <= 12; i++) printf($i ~ /^-?[0-9]+\./ ? "%10.3f " : "%10s ", $i)
    print ""
}'
