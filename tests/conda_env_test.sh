#!/usr/bin/env bash
# The first step on a machine without micromamba: fetch it, check its digest, and install with it.
set -euo pipefail

work=$TEST_TMPDIR
mkdir "$work/bin"
if ! command -v curl >/dev/null; then
  echo "Skipped: only curl can fetch the file: URLs of this test."
  exit
fi
for tool in bash basename chmod cut flock mkdir mv rm sha256sum touch uname curl; do
  ln -s "$(command -v "$tool")" "$work/bin/"
done
echo 'dependencies: []' >"$work/lock.yml"

# A stand-in for the release, and a copy of the script that is pinned to it.
cat >"$work/release" <<'END'
#!/usr/bin/env bash
touch "$HOME/environments.txt" || exit
while [[ $1 != --prefix ]]; do shift; done
mkdir "$2" && echo "$4" >"$2/installed"
END
digest=$(sha256sum <"$work/release" | cut -d' ' -f1)
sed "s/^digest=.*/digest=$digest/" tools/conda_env.sh >"$work/pinned.sh"

install() {
  HOME=$work/missing PATH=$work/bin ELCANO_TOOLS_DIR="$work/my tools" ELCANO_MICROMAMBA_URL=file://$2 \
    bash "$1" "$work/lock.yml" 2>"$work/log"
}
fail() {
  echo "$1" >&2
  cat "$work/log" >&2
  exit 1
}

install "$work/pinned.sh" "$work/missing" && fail "a failed download passed"
grep -q 'Could not fetch' "$work/log" || fail "a failed download was not named"

install tools/conda_env.sh "$work/release" && fail "a wrong digest passed"
grep -q 'pinned SHA-256' "$work/log" || fail "a wrong digest was not named"
[[ ! -e "$work/my tools/micromamba" ]] || fail "a file with the wrong digest was kept"

prefix=$(install "$work/pinned.sh" "$work/release") || fail "the right digest failed"
[[ $(<"$prefix/installed") == "$work/lock.yml" ]] || fail "the lock file was not installed"

rm "$work/my tools/micromamba"
[[ $(install "$work/pinned.sh" "$work/missing") == "$prefix" ]] || fail "it installed twice"
