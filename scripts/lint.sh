#!/usr/bin/env bash
# Usage: lint.sh check BUILD_FOLDER   runs every check, and fails if any did
#        lint.sh fix                  formats the files in place
set -uo pipefail
cd "$(dirname "$0")/.." || exit
PATH=$PWD/.venv/bin:$PATH

sources=()
while read -r file; do
    [[ ! -e $file ]] || sources+=("$file")
done < <(git ls-files --cached --others --exclude-standard '*.[ch]' '*.[ch]pp' '*.cc' '*.cu' '*.cuh')
if ((${#sources[@]} == 0)); then
    echo "git lists no source files here; run this in a clone" >&2
    exit 1
fi

if [[ $1 == fix ]]; then
    clang-format -i "${sources[@]}" && ruff check --quiet --fix-only && ruff format
    exit
fi

failed=()
clang-format --dry-run --Werror "${sources[@]}" || failed+=(clang-format)
ruff check || failed+=("ruff check")
ruff format --check || failed+=("ruff format")
mypy || failed+=(mypy)
# Without nvcc, the only commands for .cu files compile them as C++ against the test double.
scripts/configure.sh "$2" -DEMFIT_TESTS=ON -DEMFIT_MERGE_TESTS=ON -DEMFIT_CUDA=OFF \
    -DEMFIT_FORTRAN=ON -DEMFIT_PYTHON=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python" >/dev/null &&
    python scripts/tidy.py "$2" "${sources[@]}" || failed+=(clang-tidy)

if ((${#failed[@]})); then
    printf 'failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
