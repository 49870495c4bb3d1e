#!/bin/sh
# Runs `twiceshy job` in the scratch project beside this script, with a cleared environment, and records each answer.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
record=RECORD

usage() {
    echo 'usage: job next [ID] | job answer ID < ANSWER | job list' >&2
    exit 2
}

job() {
    cd "$here/app"
    env -i HOME="$here/home" TMPDIR="$here/tmp" PATH=/usr/local/bin:/usr/bin:/bin "$here/../twiceshy" job "$@" --json
}

case "${2-}" in -* | *[!a-z0-9-]*) usage ;; esac
case "$#:${1-}" in
1:list | 1:next | 2:next) job "$@" ;;
2:answer)
    answer=$(tr '\r\n' '  ')
    printf '%s\n' "$answer" >>"$record/$2.jsonl"
    printf '%s\n' "$answer" | job "$@"
    ;;
*) usage ;;
esac
