#!/usr/bin/env bash
# Records inlining.inc: the seed of configs/llvm/inline_size on one case, over a grid of its knobs.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root"/configs/llvm/{harness,inline_size} "$work"
cd "$work"

grid() { sed -i -E "s/TUNE_[A-Z]+\($1,[^)]*\)/TUNE_CHOICE($1, $2)/" inline_size/policy.cc; }
grid branch_penalty '0, -10, 10, 30'
grid base_threshold '5, -10, 15, 30'
grid local_credit '0.0, 0.75, 1.5'
grid shared_credit '0.0, 0.5, 0.8, 1.0, 1.2, 1.5'
# As many trials as points, of which the tuner repeats none.
sed -i -E 's/^tuner: .*/tuner: {trials: 288}/; s/^budget: .*/budget: {candidates: 0}/' \
  inline_size/experiment.yaml
echo 'cases: {train: [rapidjson]}' >>inline_size/experiment.yaml

"$root/elcano" run inline_size
"$root/elcano" show 0 |
  sed -nE '/^[0-9].*base_threshold/ {s/\(best\)//; s/[a-z_]+ = //g; s/^[0-9]+ +(\S+) +(.*)/{\1, {\2}},/p}' |
  LC_ALL=C sort -k2 >"$here/inlining.inc"
