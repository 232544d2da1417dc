#!/usr/bin/env bash
# Copies into .offline/ the packages that `make gpu-check` needs on a node that has none. The static
# libraries are plain C, and link on any distribution with this processor type and a glibc as new.
set -euo pipefail
cd "$(dirname "$0")/.."

stage=.offline
rm -rf $stage
trap 'rm -rf $stage' ERR # gpu-check trusts the folder when it exists
mkdir -p $stage/include $stage/lib
cp -rL /usr/src/googletest $stage/
cp -L /usr/include/{csv.h,jansson.h,jansson_config.h} $stage/include/
for library in libcsv.a libjansson.a; do
    cp -L "$(cc -print-file-name=$library)" $stage/lib/
done
if [[ $(uname -m) == aarch64 ]]; then
    cp -L "$(dpkg -L libsleef-dev | grep '/sleef\.h$')" $stage/include/
    cp -L "$(dirname "$(cc -print-file-name=libsleef.so)")"/libsleef*.so* $stage/lib/
fi

echo "Staged $(du -sh .offline | cut -f1) in .offline/. Copy it with the sources to the GPU node,"
echo "and run \`make gpu-check\` there."
