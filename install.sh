#!/bin/sh
# Installs one version of twiceshy. It asks nothing, so it needs no terminal.
set -eu

usage='usage: install.sh VERSION [--from PLACE] [--prefix FOLDER] [--init AGENT]...
  --from    an address or a folder that holds the files of that release
  --prefix  where bin/ and share/ go; ~/.local when left out
  --init    also install the hooks for this agent'

# The release workflow fills these in, in the copy that it publishes.
releases=''
public_key=''

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 2
}

version='' from='' prefix="${HOME:-}/.local" agents=''
while [ $# -gt 0 ]; do
  case $1 in
    --*=*) flag=$1 && shift && set -- "${flag%%=*}" "${flag#*=}" "$@" && continue ;;
    -h | --help) printf '%s\n' "$usage" && exit ;;
    --from | --prefix | --init) [ $# -gt 1 ] || fail "$1 needs a value" ;;
    -*) fail "unknown flag $1
$usage" ;;
    *) version=${1#v} && shift && continue ;;
  esac
  case $1 in
    --from) from=$2 ;;
    --prefix) prefix=$2 ;;
    --init) agents="$agents $2" ;;
  esac
  shift 2
done
case $version in
  '' | *[!0-9A-Za-z.+-]*) fail "name a version, such as 0.1.0
$usage" ;;
esac
[ -n "$from$releases" ] || fail 'say where the release is, with --from'
from=${from:-$releases/v$version}
case $from in
  *://*) ;;
  *) [ -d "$from" ] || fail "$from is neither an address nor a folder" ;;
esac

case $(uname -s) in
  Linux) system=linux ;;
  Darwin) system=macos ;;
  MINGW* | MSYS*) system=windows ;;
  *) fail "there is no build for $(uname -s); install it with cargo" ;;
esac
name="twiceshy-$version-$(uname -m | sed 's/^arm64$/aarch64/')-$system"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
fetch() {
  if [ -d "$from" ]; then
    cp "$from/$1" "$scratch/$1"
  elif command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --output "$scratch/$1" "$from/$1"
  else
    wget -q -O "$scratch/$1" "$from/$1"
  fi || fail "cannot get $from/$1"
}
fetch "$name.tar.gz"
fetch SHA256SUMS
if [ -n "$public_key" ] && command -v minisign >/dev/null; then
  fetch SHA256SUMS.minisig
  minisign -Vq -P "$public_key" -m "$scratch/SHA256SUMS" || fail 'the signature does not hold, so nothing was installed'
fi
checksum=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$scratch/$name.tar.gz")
grep -qF "${checksum%% *}  $name.tar.gz" "$scratch/SHA256SUMS" || fail "$name.tar.gz has the wrong checksum, so nothing was installed"

tar -xzf "$scratch/$name.tar.gz" -C "$scratch"
program=$(ls "$scratch/$name/bin")
mkdir -p "$prefix/bin" "$prefix/share"
prefix=$(cd "$prefix" && pwd)
# Renamed into place, because an agent may be calling the old one.
cp "$scratch/$name/bin/$program" "$prefix/bin/.new-$program"
"$prefix/bin/.new-$program" --version >/dev/null || { rm "$prefix/bin/.new-$program" && fail 'the binary does not run here'; }
mv -f "$prefix/bin/.new-$program" "$prefix/bin/$program"
cp -R "$scratch/$name/share/." "$prefix/share/"
printf 'Installed %s\n' "$prefix/bin/$program"

for agent in $agents; do
  "$prefix/bin/$program" init --agent "$agent" --yes
done
[ -n "$agents" ] || echo 'Next: twiceshy init'
case ":$PATH:" in
  *":$prefix/bin:"*) ;;
  *) printf 'Add %s to your PATH to call it by name.\n' "$prefix/bin" ;;
esac
