#!/usr/bin/env bash
# Usage: tsan.sh BUILD_FOLDER JOBS
# Builds with ThreadSanitizer, and runs what has threads. GNU OpenMP hides its synchronisation from
# the sanitizer, so LLVM's takes its place at run time, and its tool Archer reports it.
set -euo pipefail
build=$1
jobs=$2

archer=$(find /usr/lib* -maxdepth 3 -name libarcher.so | sort --version-sort | tail -1)
if [[ -z $archer ]]; then
    echo "libarcher.so is missing. It comes with LLVM's OpenMP: libomp-dev, or libomp-devel" >&2
    exit 1
fi

flags="-fsanitize=thread -O1 -g1"
"$(dirname "$0")/configure.sh" "$build" -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags" -DEMFIT_INSTRUCTION_SETS=baseline \
    -DEMFIT_TESTS=ON -DEMFIT_CUDA=OFF -DEMFIT_CUDA_SIM=OFF -DEMFIT_FORTRAN=OFF -DEMFIT_MPI=OFF
cmake --build "$build" --parallel "$jobs" --target embedding_tests emfit
build=$(realpath "$build")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# The runtime guards its own records with atomics that the sanitizer cannot see.
echo "called_from_lib:libomp.so" >suppressions

checked() {
    LD_PRELOAD=$(dirname "$archer")/libomp.so OMP_TOOL_LIBRARIES=$archer OMP_WAIT_POLICY=passive \
        TSAN_OPTIONS="halt_on_error=1 suppressions=suppressions" "$build/$1" "${@:2}"
}

checked embedding_tests --gtest_filter='Concurrent.*'
drawn=(gamma --truth "shape=2 scale=3" --samples 50 --replicates 3000 --threads 3)
for file in x.csv x.npy; do
    checked emfit simulate "${drawn[@]}" -o $file
    checked emfit fit gamma $file --threads 3 --chunk 200 -o $file.fits.csv
    checked emfit predict $file.fits.csv $file --threads 3 --chunk 200 -o $file.rows.csv
done
gzip x.csv
checked emfit fit gmm x.csv.gz -k 1..2 --max-iter 3 --threads 3 --chunk 200 -o choice.jsonl
checked emfit study "${drawn[@]}" --chunk 200 -o study.csv
echo "ThreadSanitizer found no race"
