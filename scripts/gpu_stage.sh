#!/usr/bin/env bash
# Copies into .offline/ the packages that `make gpu-check` needs on a node that has none. The
# libraries work on any distribution with this processor type and a glibc as new.
set -euo pipefail
cd "$(dirname "$0")/.."

stage=.offline
rm -rf $stage
trap 'rm -rf $stage' ERR # gpu-check trusts the folder when it exists
mkdir -p $stage/include $stage/lib
cp -rL /usr/src/googletest $stage/
cp -L /usr/include/{jansson.h,jansson_config.h,xxhash.h,zconf.h,zlib.h} $stage/include/
for library in libjansson.a libxxhash.a libz.a; do
    cp -L "$(cc -print-file-name=$library)" $stage/lib/
done

system=/usr/lib/$(cc -print-multiarch)
cp -L "${system/lib/include}"/blis-serial/{blis,cblas}.h /usr/include/lapack*.h $stage/include/
for library in "$system/blis-serial/libblis.so" "$system/liblapacke.so"; do
    soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
    cp -L "$library" "$stage/lib/$soname"
    ln -s "$soname" "$stage/lib/${library##*/}"
done
# What LAPACKE loads, but for the parts of any C runtime. The reference BLAS and LAPACK are smallest.
LD_LIBRARY_PATH=$system/lapack:$system/blas ldd "$system/liblapacke.so" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|gcc_s)\.so/ { print $3 }' |
    xargs cp -L -t $stage/lib/

if [[ $(uname -m) == aarch64 ]]; then
    cp -L "$(dpkg -L libsleef-dev | grep '/sleef\.h$')" $stage/include/
    cp -L "$(dirname "$(cc -print-file-name=libsleef.so)")"/libsleef*.so* $stage/lib/
fi

echo "Staged $(du -sh .offline | cut -f1) in .offline/. Copy it with the sources to the GPU node,"
echo "and run \`make gpu-check\` there."
