#!/bin/sh
# Builds policy.cc into policy.so.
set -eu

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/toolchain.sh"

compile_policy -include-pch "$tools/inline_policy.pch" -Werror=return-type -c policy.cc -o policy.o
link -shared policy.o -lLLVM-22 -Wl,--no-undefined -o policy.so
