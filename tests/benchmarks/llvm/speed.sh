#!/usr/bin/env bash
# usage: speed.sh [CANDIDATES]
# Runs one search of inline_size twice, on four programs of the Debian corpus, and prints the CPU
# time of each: as Elcano does it, and the plain way. Both replay the first of the model's recorded
# proposals, so only their measuring and tuning differ.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../../..")
candidates=${1:-12}
elcano=$("$root/elcano" --print-binary)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cp -r "$root/configs/llvm/harness" .
mkdir corpus
cp -r harness/debian/{cjson,libjsoncpp,lua5.4,tinyxml2} corpus
cp -r "$root/configs/llvm/inline_size" elcano
cp -r "$here/plain" plain
cp elcano/policy.cc plain
# The check of the winner is no part of the search.
sed -i '/^verify:/,+2d; s/^tuner: .*/tuner: {trials: 10}/' elcano/experiment.yaml

field() { grep -oE "\"$1\": ?\"?[-0-9.]+" | awk -F '[: "]+' 'NR == 1 { print $NF }'; }

search() {
  local TIMEFORMAT='%U %S'
  { time "$elcano" run "$1" --var corpus=corpus --state "$1.state" --candidates "$candidates" \
    --replay elcano/best/replies.json --slots 1 --proposals 1 --json >"$1.json" 2>&3; } 2>"$1.time"
  echo "$1 $(<"$1.time") $(field trials <"$1.json") $(field runs <"$1.json")" \
    "$(grep -o '"best":.*' "$1.json" | field score)" >"$1.result"
} 3> >(sed -u "s/^/$1: /" >&2)

# Set-up is not counted.
for way in elcano plain; do "$elcano" eval "$way" --var corpus=corpus >/dev/null; done
# Side by side, both meet the same machine.
search elcano &
first=$!
search plain
wait "$first"
awk '{
  seconds[NR] = $2 + $3; each[NR] = seconds[NR] / $5
  printf "%s: score %.3f in %.0f CPU s, %d trials, %d runs of %.3f s\n", $1, $6, seconds[NR], $4, $5, each[NR]
} END { printf "Elcano / plain: a run %.2f, the search %.2f\n", each[1] / each[2], seconds[1] / seconds[2] }' elcano.result plain.result
