#!/usr/bin/env bash
# Usage: install.sh build|test|lint|tsan|fuzz|neon|bench|ci...
# Installs what those jobs need and the machine lacks: Debian packages, and Python packages in .venv.
# The CUDA Toolkit is never installed.
set -euo pipefail
cd "$(dirname "$0")/.."

debian=(build-essential cmake libblis-serial-dev liblapacke-dev libjansson-dev)
debian+=(zlib1g-dev libxxhash-dev libhdf5-dev)
[[ $(uname -m) != aarch64 ]] || debian+=(libsleef-dev) # x86-64 has glibc's libmvec
python=()
(($#)) || set -- usage
for job in "$@"; do
    case $job in
    build) ;;
    test | lint | fuzz)
        debian+=(libgtest-dev libgmock-dev libboost-context-dev libopenmpi-dev openmpi-bin)
        debian+=(ccache gfortran git groff-base locales pkg-config python3-dev python3-venv)
        python+=(h5py matplotlib numpy pandas pytest scikit-build-core scikit-learn scipy tqdm)
        ;;&
    lint)
        debian+=(clang-format clang-tidy libomp-dev)
        python+=(ruff mypy pandas-stubs types-tqdm)
        ;;
    fuzz) debian+=(clang libclang-rt-dev libomp-dev llvm) ;;
    neon) debian+=(g++-aarch64-linux-gnu googletest qemu-user) ;;
    test) ;;
    tsan) debian+=(libomp-dev libgtest-dev libgmock-dev) ;;
    ci) debian+=(ninja-build) ;;
    bench)
        debian+=(r-cran-mclust python3-dev python3-venv libopenmpi-dev openmpi-bin)
        python+=(h5py numpy jax pandas scikit-learn scipy hmmlearn tqdm)
        ;;
    *)
        echo "usage: $0 build|test|lint|tsan|fuzz|neon|bench|ci..." >&2
        exit 2
        ;;
    esac
done

# A program counts wherever it came from.
is_installed() {
    command -v "$1" >/dev/null ||
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

install_debian() {
    local missing=() as_root=() package
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing and there is no sudo. As root, run:" >&2
            echo "  apt-get update && apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}"
    # One unreachable third-party source need not stop the installation.
    "${as_root[@]}" apt-get -q update || echo "apt-get update failed; using the lists at hand" >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -q -y --no-install-recommends install "${missing[@]}"
}

if command -v apt-get >/dev/null; then
    install_debian "${debian[@]}"
else
    echo "This system has no apt-get, so nothing is installed for you. If the next step fails," >&2
    echo "install its equivalents of these Debian packages: ${debian[*]}" >&2
fi

if ((${#python[@]})); then
    .venv/bin/python -m pip --version &>/dev/null || python3 -m venv --clear .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check \
        --constraint scripts/python-versions.txt "${python[@]}"
fi
