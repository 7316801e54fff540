# shellcheck shell=sh
# Sourced by the other scripts: how the pinned LLVM compiles, links and runs a program.

prefix=$ELCANO_CACHE/env
tools=$ELCANO_CACHE/tools
# shellcheck disable=SC2034 # For the scripts that source this one.
programs=$ELCANO_CACHE/programs

# Runs a command on the pinned libraries. LLVM's own search path needs /proc, which a sandbox may
# lack, and a path stored in a measured program would make its size depend on the worker.
pinned() { LD_LIBRARY_PATH=$prefix/lib "$@"; }

# Uses none of the machine's own headers or libraries.
cxx() {
  pinned "$prefix/bin/clang++-22" --no-default-config --target=x86_64-conda-linux-gnu \
    --sysroot="$prefix/x86_64-conda-linux-gnu/sysroot" --gcc-toolchain="$prefix" \
    -fno-crash-diagnostics "$@"
}

compile() { cxx -std=c++20 -DNDEBUG -isystem "$prefix/include" "$@"; }

# Threads would only compete with the worker's other jobs.
link() { cxx --ld-path="$prefix/bin/ld.lld" -Wl,--threads=1 -L"$prefix/lib" "$@"; }

# A policy and its precompiled header must agree on these flags.
compile_policy() { compile -O1 -fPIC -I"$tools" "$@"; }

# The stock and the candidate's build of a program differ only in the plug-in that is added here.
optimize() { cxx -Oz -ffunction-sections -fdata-sections -c "$@"; }
link_program() { link -Wl,--gc-sections "$@"; }
