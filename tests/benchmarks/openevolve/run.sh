#!/usr/bin/env bash
# Installs OpenEvolve, once, and compares Elcano with it. For the flags: run.sh --help
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../../..")
venv=$("$root/tools/venv.sh" openevolve "$here/requirements.txt")

export ELCANO=${ELCANO:-$root/elcano}
exec "$venv/bin/python" "$here/compare.py" "$@"
