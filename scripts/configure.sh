#!/usr/bin/env bash
# Usage: configure.sh BUILD_FOLDER [CMAKE_FLAG...]
# Runs CMake, after dropping a cache that came from another path or machine, which CMake refuses.
set -euo pipefail
source=$(dirname "$0")/..
build=$1
shift

cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

cache_is_ours() {
    [[ $(cached CMAKE_HOME_DIRECTORY) -ef $source && $(cached CMAKE_CACHEFILE_DIR) -ef $build ]] &&
        cached 'CMAKE_\(COMMAND\|[A-Z]*_COMPILER\)' | while read -r program; do
            [[ $program != /* || -x $program ]] || exit 1
        done
}

if [[ -f $build/CMakeCache.txt ]] && ! cache_is_ours; then
    echo "$build was configured elsewhere; configuring it afresh"
    rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
fi
cmake -S "$source" -B "$build" "$@"
