#!/bin/sh
# usage: setup.sh [TASK]
# Fills $ELCANO_CACHE with LLVM, the harness's tools, and each program's bitcode, stock build and
# stock output. The tasks are independent, so the script calls itself to run them on all cores.
set -eu

harness=$(dirname "$0")
# shellcheck source-path=SCRIPTDIR
. "$harness/toolchain.sh"

install_packages() {
  downloads=${ELCANO_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/elcano}
  micromamba=$(command -v micromamba) || micromamba=$downloads/micromamba
  if [ ! -x "$micromamba" ]; then
    echo "LLVM is installed with micromamba, which is neither on PATH nor at $micromamba." >&2
    echo "Put it in either place." >&2
    exit 1
  fi
  # micromamba writes to its home, which may be missing, and --quiet would hide its errors too.
  mkdir -p "$downloads"
  HOME=$downloads "$micromamba" create --yes --no-rc --log-level error \
    --root-prefix "$downloads/mamba" --prefix "$prefix" --file "$harness/packages.yml" >/dev/null
}

# usage: build_tool NAME OUTPUT [LINK_FLAG...]
build_tool() {
  object=$tools/$1.o
  output=$tools/$2
  compile -O1 -fPIC -c "$harness/$1.cc" -o "$object"
  shift 2
  link "$object" -lLLVM-22 "$@" -o "$output"
  rm "$object"
}

precompile_header() {
  # The result refers to its source, which must therefore outlast this copy of the folder.
  cp "$harness/inline_policy.h" "$tools"
  compile_policy -fpch-instantiate-templates -Xclang -fno-pch-timestamp \
    -x c++-header "$tools/inline_policy.h" -o "$tools/inline_policy.pch"
}

# usage: build_stock SOURCE_FOLDER
build_stock() {
  program=$programs/$(basename "$1")
  mkdir "$program"
  for source in "$1"/*.cc; do
    module=$program/$(basename "$source" .cc)
    # Some libraries store __FILE__, which must be the same on every worker.
    compile -Oz -Xclang -disable-llvm-passes -ffile-prefix-map="$prefix/"= -emit-llvm \
      -c "$source" -o "$module.bc"
    optimize "$module.bc" -o "$module.o"
  done
  link_program "$program"/*.o -o "$program/stock"
  rm "$program"/*.o
  pinned "$program/stock" >"$program/stock.out"
}

case ${1:-all} in
  all)
    install_packages
    mkdir "$tools" "$programs"
    printf '%s\0' "$harness"/starter/*/ plugin report header | xargs -0 -n 1 -P "$(nproc)" "$0"
    ;;
  plugin) build_tool inline_plugin inline_plugin.so -shared ;;
  report) build_tool size_report size_report ;;
  header) precompile_header ;;
  *) build_stock "${1%/}" ;;
esac
