#!/usr/bin/env bash
# Usage: neon.sh BUILD_FOLDER JOBS [CTEST_FLAG...]
# Cross-compiles the library's tests for 64-bit Arm, and runs them under qemu-user. Debian's arm64
# libraries are unpacked in the build folder, so the system gains no foreign packages.
set -euo pipefail
mkdir -p "$1"
build=$(realpath "$1")
jobs=$2
shift 2
root=$build/root
libraries=$root/usr/lib/aarch64-linux-gnu

if [[ ! -d $root ]]; then
    mkdir -p "$build"/packages/{lists,cache/archives}/partial
    (
        cd "$build/packages"
        touch status
        apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
            -o "Dir::State::lists=$PWD/lists" -o "Dir::State::status=$PWD/status"
            -o "Dir::Cache=$PWD/cache")
        "${apt[@]}" update
        "${apt[@]}" download libblis-serial-dev libblis4-serial liblapacke-dev liblapacke \
            liblapack3 libblas3 libtmglib3 libgfortran5 libsleef-dev libsleef3
        for package in *.deb; do
            dpkg --extract "$package" root
        done
        mv root "$root"
    )
fi

search=$libraries:$libraries/lapack:$libraries/blas:$libraries/blis-serial
"$(dirname "$0")/configure.sh" "$build" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_PREFIX_PATH="$root/usr" -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$search" \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;/usr/aarch64-linux-gnu;-E;LD_LIBRARY_PATH=$search" \
    -DEMFIT_GTEST_SOURCE=/usr/src/googletest -DEMFIT_TESTS=ON -DEMFIT_MERGE_TESTS=ON \
    -DEMFIT_CLI=OFF -DEMFIT_CUDA=OFF -DEMFIT_CUDA_SIM=OFF -DEMFIT_FORTRAN=OFF -DEMFIT_INSTALL=OFF
cmake --build "$build" --parallel "$jobs" --target embedding_tests kernel_tests library_tests
cd "$build"
# Of these, only the floating-point mode has code of its own for Arm.
GTEST_FILTER='Guest.TheFloating*:Guest.SoIs*' ctest --output-on-failure -R embedding_tests
ctest --parallel "$jobs" --output-on-failure --no-tests=error -R '^(kernel|library)_tests' "$@"
