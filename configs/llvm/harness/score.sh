#!/bin/sh
# usage: score.sh PROGRAM
# Builds the program from the recorded decisions, runs it, and prints its metrics.
set -eu

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/toolchain.sh"

stock=$programs/$1

# The same decisions give the same program, and many trials repeat an earlier one's.
digest=$(sha256sum ./*.trace | sha256sum | cut -d ' ' -f 1)
known=$ELCANO_SCRATCH/$1-$digest.json
if [ -e "$known" ]; then exec cat "$known"; fi

# Nothing that the candidate left can be in a new folder.
mkdir replay
export INLINE_TRACE
for bitcode in "$stock"/*.bc; do
  module=$(basename "$bitcode" .bc)
  INLINE_TRACE=$module.trace
  optimize -fpass-plugin="$tools/inline_plugin.so" "$bitcode" -o "replay/$module.o" >>replay/notes
done
link_program replay/*.o -o replay/program
pinned replay/program >replay/program.out || {
  echo "Built with these decisions, $1 ends with status $?." >&2
  exit 1
}
pinned "$tools/size_report" "$stock/stock" replay/program replay/notes >replay/metrics.json

# Other jobs must see the whole file or none.
part=$(mktemp "$known.XXXXXX")
cat replay/metrics.json >"$part"
mv "$part" "$known"
cat replay/metrics.json
