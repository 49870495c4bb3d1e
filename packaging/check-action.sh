#!/usr/bin/env bash
# The script of action.yml, which sets the variables that GitHub does not.
set -euo pipefail

fail() {
  printf '::error::%s\n' "$1"
  exit 2
}

# On a runner that is used again, nobody's own rules may count, and nothing is left behind.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TWICESHY_HOME=$scratch/home

twiceshy=twiceshy
if [ -n "$INPUT_VERSION" ]; then
  from=${INPUT_FROM:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v${INPUT_VERSION#v}}
  sh "$GITHUB_ACTION_PATH/install.sh" "$INPUT_VERSION" --from "$from" --prefix "$scratch" >/dev/null
  twiceshy=$scratch/bin/twiceshy
fi
command -v "$twiceshy" >/dev/null || fail 'twiceshy is not on PATH. Give the action a version to install.'

cd -- "$INPUT_DIRECTORY" || fail 'The directory that the action was given does not exist.'
head=$(git rev-parse --verify --quiet HEAD) || fail 'There is no checkout here. Run actions/checkout first.'
is_shallow=$(git rev-parse --is-shallow-repository)

fetch() {
  git fetch --quiet --no-tags --no-recurse-submodules "$@" ||
    fail 'The commit to compare with could not be fetched. A private repository needs the credentials of the checkout.'
}

# A part of the history can have the wrong commit as the last one in common, so a shallow clone gets all of it.
commit_with_history() {
  if [ "$is_shallow" = true ]; then fetch --unshallow -- origin "$1"; else fetch -- origin "$1"; fi
  base=$(git rev-parse --verify 'FETCH_HEAD^{commit}')
}

if [ -n "$INPUT_SINCE" ]; then
  commit_with_history "$INPUT_SINCE"
elif [[ $GITHUB_REF == refs/pull/*/merge && $head == "$GITHUB_SHA" ]]; then
  # This is GitHub's trial merge, whose first parent is the base branch.
  [ "$is_shallow" = false ] || git rev-parse --verify --quiet HEAD^ >/dev/null || fetch --depth=2 origin "$head"
  base=$(git rev-parse --verify HEAD^)
elif [ -n "${GITHUB_BASE_REF:-}" ]; then
  commit_with_history "refs/heads/$GITHUB_BASE_REF"
elif [ -n "$QUEUE_BASE" ]; then
  commit_with_history "$QUEUE_BASE"
elif [ -z "$DEFAULT_BRANCH" ]; then
  fail 'This event has nothing to compare with. Give the action the input "since".'
elif [[ $GITHUB_REF == "refs/heads/$DEFAULT_BRANCH" && $BEFORE_PUSH == *[1-9a-f]* ]]; then
  commit_with_history "$BEFORE_PUSH"
else
  commit_with_history "refs/heads/$DEFAULT_BRANCH"
fi

"$twiceshy" check --since "$base" --format github
