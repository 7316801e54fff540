# shellcheck shell=sh disable=SC2154 # setup.sh has sourced the scripts that define the variables.
# Sourced by set-up: installs the pinned packages, the LLVM under study and the harness's own code.

install_packages() {
  micromamba=$(command -v micromamba) || micromamba=$downloads/micromamba
  [ -x "$micromamba" ] ||
    fail "LLVM is installed with micromamba, which is neither on PATH nor at $micromamba."
  # micromamba writes to its home, which may be missing, and --quiet would hide its errors too.
  HOME=$downloads "$micromamba" create --yes --no-rc --log-level error \
    --root-prefix "$downloads/mamba" --prefix "$1" --file "$harness/packages.yml" >/dev/null
}

# Sets `prefix` and `clang` for the LLVM under study.
find_llvm() {
  prefix=$env
  if [ -n "${ELCANO_VAR_LLVM:-}" ]; then
    prefix=$(resolve "$ELCANO_VAR_LLVM") || fail "The variable llvm names no folder."
  fi
  [ -x "$prefix/bin/llvm-config" ] ||
    fail "$prefix has no bin/llvm-config. Name an LLVM's build folder, or where it is installed."
  clang=$prefix/bin/clang-$("$prefix/bin/llvm-config" --version | cut -d . -f 1)
  [ -x "$clang" ] || clang=$prefix/bin/clang
  for program in "$clang" "$prefix/bin/ld.lld"; do
    [ -x "$program" ] || fail "There is no $program. That LLVM must be built with clang and lld."
  done
}

# The C and C++ libraries aside, which are the machine's and the pinned ones.
llvm_libraries() {
  ldd "$(realpath "$clang")" "$(realpath "$prefix/bin/ld.lld")" |
    sed -nE 's/^\s*(\S+) => (.*) \(0x.*/\1 \2/p' | sort -suk 1,1 | cut -d ' ' -f 2- |
    grep -vE '/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so[^/]*)$'
}

llvm_digest() {
  if [ "$prefix" = "$env" ]; then
    digest <"$harness/packages.yml"
  else
    { llvm_libraries && printf '%s\n' "$clang" "$prefix/bin/ld.lld"; } | xargs -d '\n' cat | digest
  fi
}

# Copies what the sandboxed steps need of it, so that they need no mount and a rebuild cannot
# disturb them. A build folder has headers both in itself and in the source tree.
stage_llvm() {
  mkdir -p "$1/bin" "$1/lib" "$1/include"
  cp -L "$clang" "$1/bin/clang"
  cp -L "$prefix/bin/ld.lld" "$1/bin/ld.lld"
  llvm_libraries | xargs -r -d '\n' cp -Lt "$1/lib"
  for include in "$("$prefix/bin/llvm-config" --includedir)" "$prefix/include"; do
    for folder in "$include/llvm" "$include/llvm-c"; do
      [ ! -d "$folder" ] || cp -RL "$folder" "$1/include"
    done
  done
  [ -e "$1/include/llvm/Passes/PassBuilder.h" ] || fail "The LLVM at $prefix lacks its headers."
  "$prefix/bin/llvm-config" --cxxflags | tr ' ' '\n' | grep -E '^-(D|fno-rtti|fno-exceptions)' >"$1/flags"
}

# LLVM's headers are most of the cost, so a folder's files are compiled as one.
unite() { for file in "$harness/$1"/*.cc; do echo "#include \"$1/${file##*/}\""; done; }

build_host() {
  unite host | plugin_cxx -O1 -I"$harness" -I"$harness/plugin" -shared -x c++ - -o "$1/host.so" ||
    fail "The harness does not build against the LLVM at $prefix. It is written for LLVM 22."
}

build_tools() {
  mkdir "$1"
  build_host "$1" &
  # Linked statically, it starts in a millisecond.
  unite tool | cxx -O1 -DNDEBUG -I"$harness" -isystem "$env/include" -x c++ - -L"$env/lib" \
    -lLLVMObject -lLLVMBinaryFormat -lLLVMSupport -lLLVMDemangle -pthread -ldl -static-libstdc++ \
    -static-libgcc -Wl,--gc-sections -o "$1/harness"
  cxx "$harness/make_inputs.cc" -static-libstdc++ -static-libgcc -o make_inputs
  mkdir "$1/profile" "$1/measure"
  ./make_inputs 1 "$1/profile"
  ./make_inputs 2 "$1/measure"
  wait $!
}

# The result refers to its source, which must therefore outlast this copy of the folder.
precompile_header() {
  mkdir "$ELCANO_CACHE/policy"
  cp "$harness/plugin/$1" "$ELCANO_CACHE/policy"
  policy_cxx -fpch-instantiate-templates -Xclang -fno-pch-timestamp \
    -x c++-header "$ELCANO_CACHE/policy/$1" -o "$ELCANO_CACHE/policy/header.pch"
}
