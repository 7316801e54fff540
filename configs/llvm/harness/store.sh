# shellcheck shell=sh
# Sourced by set-up. The experiments need much the same tools and programs, so each is made once,
# in the user's cache, and linked into $ELCANO_CACHE.

downloads=${ELCANO_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/elcano}
# shellcheck disable=SC2034 # For the scripts that source this one.
store=$downloads/llvm

fail() {
  echo "$*" >&2
  exit 1
}

digest() { sha256sum | cut -c1-12; }

# Of the names and contents of all files in these folders, from inside the first argument.
digest_files() { (cd "$1" && shift && find -L "$@" -type f -exec sha256sum {} + | LC_ALL=C sort | digest); }

# Hard links take no time or room, but cannot cross file systems.
share() { cp -alfT "$1" "$2" 2>/dev/null || cp -afT "$1" "$2"; }

# usage: once FOLDER COMMAND...
# Unless that has been done, runs the command with FOLDER, which it must make, as a last argument.
once() (
  made=$1
  shift
  mkdir -p "$(dirname "$made")"
  exec 9>"$made.lock"
  flock 9
  [ ! -e "$made/.ready" ] || return 0
  rm -rf "$made"
  "$@" "$made"
  touch "$made/.ready"
)

# A path as the user typed it.
resolve() (
  # shellcheck disable=SC2088 # No shell has expanded it in --var NAME=~/PATH.
  case $1 in '~/'*) set -- "$HOME/${1#??}" ;; esac
  cd "$ELCANO_START_DIR" || exit
  realpath -e -- "$1"
)
