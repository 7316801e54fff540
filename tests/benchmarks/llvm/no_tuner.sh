#!/usr/bin/env bash
# usage: no_tuner.sh FOLDER FLAG...
# Runs inline_features with no tuner: the model hears nothing of knobs and writes each constant
# itself, and a candidate gets one trial. The experiment is made in FOLDER. FLAGs go to `elcano run`.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
work=$(realpath -m "$1")
shift

if [[ ! -e $work ]]; then
  mkdir -p "$work"
  cp -r "$root"/configs/llvm/{harness,inline_features} "$work"
  # The programs of the search that it is compared with.
  rm -rf "$work"/harness/debian/{duktape,mujs}
  sed -Ei 's/TUNE_INT\(\w+, (-?[0-9]+),[^)]*\)/\1/' "$work/inline_features/policy.cc"
  sed -Ei '/^prompt:/d; s/trials: [0-9]+/trials: 1/' "$work/inline_features/experiment.yaml"
  cat >>"$work/inline_features/experiment.yaml" <<'YAML'
prompt:
  tokens: 24000
  rules: |
    Only the lines between the EVOLVE-BLOCK-START and EVOLVE-BLOCK-END markers can change.

    Explain your idea in a few sentences, then give the change in one of two forms. Either edits, whose
    SEARCH text matches exactly one place in the current candidate:

    <<<<<<< SEARCH
    the lines as they are
    =======
    the lines as they should be
    >>>>>>> REPLACE

    Or the whole of the block, in one code fence.
YAML
fi
exec "$root/elcano" run "$work/inline_features" --var corpus=debian "$@"
