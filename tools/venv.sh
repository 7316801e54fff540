#!/usr/bin/env bash
# usage: tools/venv.sh NAME REQUIREMENTS
# Installs pinned Python packages, once, and prints the folder of their environment.
set -euo pipefail

tools=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
prefix=$("$tools/conda_env.sh" "$tools/env/python.yml")
venv=$prefix-$1-$(sha256sum <"$2" | cut -c1-12)

(
  flock 9
  [[ ! -e $venv/.ready ]] || exit 0
  echo "Installing $1 into $venv (once)" >&2
  "$prefix/bin/python" -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --requirement "$2" >&2
  touch "$venv/.ready"
) 9>"$venv.lock"
echo "$venv"
