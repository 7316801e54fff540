#!/usr/bin/env bash
# usage: precompile.sh TOOLCHAIN FOLDER
# Puts precompiled.h into FOLDER, compiled for the product and for the tests. GCC takes the form that
# fits its flags, and these follow tools/conda.BUILD and .bazelrc.
set -euo pipefail

toolchain=$1
header=$2/precompiled.h
mkdir -p "$header.gch"
cp "$(dirname "${BASH_SOURCE[0]}")/precompiled.h" "$header"
# As a -D flag, GCC would require it of every source that uses the result.
{ echo '#define ELCANO_PRECOMPILING' && cat "$header"; } >"$2/source.h"

compile() {
  "$toolchain/bin/x86_64-conda-linux-gnu-gcc" -x c++-header -std=c++20 -fPIC -DNDEBUG \
    -fno-omit-frame-pointer -isystem "$toolchain/include" "${@:2}" "${header%/*}/source.h" \
    -o "$header.gch/$1"
}
compile tests -O0 -DELCANO_TESTS &
compile product -O2
wait $!
