# shellcheck shell=sh
# Sourced by the other scripts: how the pinned clang builds the harness and the policies.

env=$ELCANO_CACHE/env
# shellcheck disable=SC2034 # For the scripts that source this one.
tools=$ELCANO_CACHE/tools

pinned_clang() {
  LD_LIBRARY_PATH=$env/lib "$env/bin/clang-22" --no-default-config \
    --config="$ELCANO_CACHE/pinned.cfg" -fno-crash-diagnostics -Qunused-arguments \
    --ld-path="$env/bin/ld.lld" "$@"
}

cxx() { pinned_clang --driver-mode=g++ -std=c++20 "$@"; }

# For code that is loaded into the LLVM under study, and so must match its headers and flags.
# An export's build line has the same.
plugin_cxx() {
  cxx @"$ELCANO_CACHE/llvm/flags" -isystem "$ELCANO_CACHE/llvm/include" -DNDEBUG -fPIC "$@"
}

# A policy and its precompiled header must agree on these flags.
policy_cxx() { plugin_cxx -O1 -I"$ELCANO_CACHE/policy" "$@"; }
