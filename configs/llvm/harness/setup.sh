#!/bin/sh
# usage: setup.sh STUDY [POLICY_HEADER]
#        setup.sh fingerprint
# Fills $ELCANO_CACHE with LLVM, the harness's tools, and each program's bitcode and stock build. Or
# prints what of that comes from outside the experiment's folder.
# shellcheck source-path=SCRIPTDIR
set -eu

harness=$(cd "$(dirname "$0")" && pwd)
study=$1
. "$harness/toolchain.sh"
. "$harness/store.sh"
. "$harness/install.sh"
. "$harness/corpus.sh"
# The trials do not have it.
unset LIBRARY_PATH

check_variables() {
  case ${ELCANO_VAR_MEASURE:-instructions} in
    instructions | time) ;;
    *) fail "The variable measure must be instructions or time." ;;
  esac
  if [ -n "$recipes" ]; then
    [ -z "$ELCANO_VAR_LINK$ELCANO_VAR_CHECK$ELCANO_VAR_FILES${ELCANO_VAR_PROFILE:-}" ] ||
      fail "The variables link, check, profile and files are only for a compile_commands.json."
  elif [ -n "$ELCANO_VAR_CHECK" ]; then
    [ -n "$ELCANO_VAR_LINK" ] || fail "The variable check needs the variable link."
  else
    [ -z "${ELCANO_VAR_MEASURE:-}" ] || fail "To measure run time, set the variables link and check."
  fi
}

corpus_digest() {
  if [ -n "$recipes" ]; then
    digest_files "$recipes" .
  else
    # A file that was skipped may since have been generated, or mended.
    {
      "$tools/harness" commands "$commands"
      sh "$ELCANO_CACHE/retry.sh"
      xargs -r -d '\n' cat -- <"$ELCANO_CACHE/inputs.txt" || :
    } 2>/dev/null | digest
  fi
}

find_corpus
if [ "$study" = fingerprint ]; then
  find_llvm
  echo "LLVM $("$prefix/bin/llvm-config" --version) ($(llvm_digest)), corpus $(corpus_digest)"
  # A fingerprint is short, and must not depend on the worker. So it cannot say where the rest is.
  awk 'NR == 12 { print "(report.txt, in the cache of this set-up, has the rest)"; exit }
    { print (length > 300 ? substr($0, 1, 300) " ..." : $0) }' "$ELCANO_CACHE/report.txt"
  exit
fi
check_variables

packages=$downloads/env-$(digest <"$harness/packages.yml")
once "$packages" install_packages
share "$packages" "$env"
cp "$harness/pinned.cfg" "$ELCANO_CACHE"

find_llvm
key=$(llvm_digest | cat - "$harness/install.sh" | digest)
once "$store/llvm-$key" stage_llvm
share "$store/llvm-$key" "$ELCANO_CACHE/llvm"

key=$key-$(digest_files "$harness" host plugin tool files.h study.h make_inputs.cc pinned.cfg \
  packages.yml install.sh toolchain.sh)
once "$store/tools-$key" build_tools
share "$store/tools-$key" "$tools"

if [ $# -gt 1 ]; then precompile_header "$2"; fi

if [ -n "$recipes" ]; then
  key=$study-$(corpus_digest)-$(echo "$key" | cat - "$harness/corpus.sh" | digest)
  once "$store/$key" prepare_corpus
  share "$store/$key" "$ELCANO_CACHE"
else
  prepare_corpus "$ELCANO_CACHE"
fi
