#!/usr/bin/env bash
# usage: conda_env.sh LOCK_FILE
# Installs the pinned conda-forge packages of LOCK_FILE, once, and prints their prefix.
set -euo pipefail

lock=$1
cache=${ELCANO_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/elcano}
prefix=$cache/env-$(sha256sum <"$lock" | cut -c1-12)

# A mirror may serve the release; the digest holds either way.
url=${ELCANO_MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64}
digest=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

fetch_micromamba() {
  echo "Fetching micromamba from $url" >&2
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$1.part" "$url"
  else
    wget --quiet --output-document "$1.part" "$url"
  fi || {
    echo "Could not fetch $url. Put micromamba on PATH, or set ELCANO_MICROMAMBA_URL to a mirror." >&2
    exit 1
  }
  if [[ $(sha256sum <"$1.part") != "$digest  -" ]]; then
    rm "$1.part"
    echo "$url does not have the pinned SHA-256 digest $digest; refusing to run it." >&2
    exit 1
  fi
  chmod +x "$1.part"
  mv "$1.part" "$1"
}

if [[ ! -e $prefix/.ready ]]; then
  if [[ $(uname -sm) != "Linux x86_64" ]]; then
    echo "The pinned packages are for Linux x86_64, and this is $(uname -sm)." >&2
    exit 1
  fi
  mkdir -p "$cache"
  exec 9>"$prefix.lock"
  flock 9
  if [[ ! -e $prefix/.ready ]]; then
    micromamba=$(command -v micromamba) || micromamba=$cache/micromamba
    [[ -x $micromamba ]] || fetch_micromamba "$micromamba"
    echo "Installing the packages of $(basename "$lock") into $prefix (once; a few minutes)" >&2
    rm -rf "$prefix"
    # micromamba writes to its home, which may be missing, and --quiet would hide its errors too.
    HOME=$cache "$micromamba" create --yes --no-rc --log-level error \
      --root-prefix "$cache/mamba" --prefix "$prefix" --file "$lock" >/dev/null
    touch "$prefix/.ready"
  fi
fi
echo "$prefix"
