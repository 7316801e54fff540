#!/bin/sh
# Builds policy.cc into policy.so.
set -eu

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/toolchain.sh"

policy_cxx -include-pch "$ELCANO_CACHE/policy/header.pch" -Werror=return-type -c policy.cc -o policy.o
pinned_clang -Wl,--threads=1 -shared policy.o -o policy.so
