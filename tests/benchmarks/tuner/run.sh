#!/usr/bin/env bash
# usage: run.sh compare    Elcano beside the peers' stored regrets
#        run.sh speed      Elcano beside Optuna's GP, both measured now, at up to 30 trials
#        run.sh inherit    a warm start beside a cold one
#        run.sh develop    Elcano on the problems that its constants may be fitted on
#        run.sh peer vizier|optuna-gp|optuna-tpe BUDGET SEEDS_WITH_1_PENDING SEEDS_WITH_4
#                          adds the studies that a peer's stored regrets lack
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cd "$here/../../.."
bin=bazel-bin/tests/benchmarks/tuner

build() { ./bazelw build --noshow_progress //tests/benchmarks/tuner:{tuner,measure_peer} >&2; }

# usage: measure FOLDER PEER BUDGET SEEDS SEEDS
measure() {
  local venv
  venv=$(tools/venv.sh tuners "$here/requirements.txt")
  # One thread each. XLA's older runtime is the faster on so small a model.
  OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
    XLA_FLAGS='--xla_cpu_use_thunk_runtime=false --xla_cpu_multi_thread_eigen=false' \
    "$venv/bin/python" "$here/peer.py" "$2" "$bin/measure_peer" "$1/$2.csv" "${@:3}"
}

case "${1:-} $#" in
  'compare 1') build && "$bin/tuner" compare "$here/regrets" ;;
  'inherit 1' | 'develop 1') build && "$bin/tuner" "$1" ;;
  'peer 5') build && measure "$here/regrets" "${@:2}" ;;
  'speed 1')
    build
    fresh=$(mktemp -d)
    trap 'rm -rf "$fresh"' EXIT
    measure "$fresh" optuna-gp 30 1 0
    "$bin/tuner" compare "$fresh"
    ;;
  *)
    sed -n '2,7s/^# //p' "$here/run.sh" >&2
    exit 2
    ;;
esac
