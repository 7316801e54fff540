# shellcheck shell=sh disable=SC2154 # setup.sh has sourced the scripts that define the variables.
# Sourced by set-up: finds the corpus, and describes its programs to the tool.

# Sets `recipes` to a folder of recipes, or else `commands` to a compile_commands.json.
find_corpus() {
  recipes='' commands=''
  case $ELCANO_VAR_CORPUS in
    starter | debian | later) recipes=$harness/$ELCANO_VAR_CORPUS ;;
    *)
      path=$(resolve "$ELCANO_VAR_CORPUS") ||
        fail "The variable corpus must be starter, debian, later, a compile_commands.json or a folder."
      if [ -f "$path" ]; then
        commands=$path
      elif [ -f "$path/compile_commands.json" ]; then
        commands=$path/compile_commands.json
      elif [ -n "$(find -L "$path" -maxdepth 2 -name recipe.sh)" ]; then
        recipes=$path
      else
        fail "$path holds no compile_commands.json, and no folders with a recipe.sh."
      fi
      ;;
  esac
}

# What a recipe's `describe` may call.

split() {
  case $1 in
    train | validation | test) printf %s "$1" >"$description/split" ;;
    *) fail "$1 is not a split." ;;
  esac
}

# For any other study, the program is left out.
only_for() {
  [ "$1" != "$study" ] || return 0
  rm -r "$description"
  exit
}

libraries() { printf ' %s' "$@" >>"$description/link"; }

host_cc() { pinned_clang -w "$@"; }

# usage: compile FLAG... -- FILE...
compile() {
  arguments=$(json_strings cc --config="$ELCANO_CACHE/pinned.cfg" -DNDEBUG \
    --target=x86_64-conda-linux-gnu --gcc-toolchain="$env")
  while [ "$1" != -- ]; do
    arguments=$arguments,$(json_strings "$1")
    shift
  done
  shift
  for file in "$@"; do
    printf '{"directory": "source", "file": %s, "arguments": [%s]}\n' "$(json_strings "$file")" \
      "$arguments"
  done >>"$description/entries"
}

# usage: fetch PATH_IN_THE_POOL SHA256
fetch() {
  once "$store/source-$2" download "$1" "$2"
  tar --extract --no-same-owner --strip-components=1 --file "$store/source-$2/archive"
}

debian_mirror() {
  echo "${DEBIAN_MIRROR:-$(apt-get update --print-uris 2>/dev/null |
    sed -nE "s|^'(https?:.*/debian)/dists/.*|\1|p" | head -n 1)}"
}

download() {
  mirror=$(debian_mirror)
  [ -n "$mirror" ] || fail "This machine's apt names no Debian mirror. Set DEBIAN_MIRROR to one."
  mkdir "$3"
  curl --fail --silent --show-error --location --retry 3 --output "$3/archive" "$mirror/pool/$1" ||
    fail "Cannot fetch $1. Set DEBIAN_MIRROR to a mirror that has it."
  [ "$(sha256sum <"$3/archive")" = "$2  -" ] || fail "$1 does not have the pinned digest."
}

json_strings() { printf '%s\n' "$@" | sed 's/[\\"]/\\&/g; s/.*/"&"/' | paste -sd ,; }

# usage: describe_recipe FOLDER DESCRIPTION
# shellcheck disable=SC2016,SC2034 # The variables are for the recipe and the commands.
describe_recipe() (
  description=$2
  mkdir -p "$description/source"
  cp -RL "$1" "$description/recipe"
  [ -e "$1/recipe.sh" ] || cp "$recipes/recipe.sh" "$description/recipe"
  sed -i '1s/^\xEF\xBB\xBF//; s/\r$//' "$description/recipe/recipe.sh"
  printf '"$CXX" $OBJECTS -o "$PROGRAM"' >"$description/link"
  printf '. "$RECIPE/recipe.sh"; workload' >"$description/check"
  split train
  cd "$description/source" || exit
  # The paths that programs store must be the same on every worker, and so must the files' order.
  export LC_ALL=C RECIPE=../recipe PATH="$PATH:$env/bin" TCL_LIBRARY="$env/lib/tcl8.6"
  PACKAGES=$env STUDY=$study NAME=${1##*/}
  # shellcheck source=/dev/null
  . "$RECIPE/recipe.sh"
  describe
  echo "[$(paste -sd , "$description/entries")]" >"$description/compile_commands.json"
)

# usage: prepare_corpus OUT
prepare_corpus() {
  mkdir -p "$1" described
  if [ -n "$recipes" ]; then
    unset CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH
    for folder in "$recipes"/*/; do
      folder=${folder%/}
      describe_recipe "$folder" "$PWD/described/${folder##*/}"
    done
  else
    mkdir described/program
    ln -s "$commands" described/program/compile_commands.json
    printf train >described/program/split
    printf %s "$ELCANO_VAR_LINK" >described/program/link
    printf %s "$ELCANO_VAR_CHECK" >described/program/check
    printf %s "${ELCANO_VAR_PROFILE:-}" >described/program/profile
    printf %s "$ELCANO_VAR_FILES" >described/program/files
  fi
  "$tools/harness" prepare "$study" "$clang" "$PWD/described" "$1"
}
