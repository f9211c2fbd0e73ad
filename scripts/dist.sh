#!/bin/sh
# Writes an archive for each platform, the extension's package and their checksums into a folder.
# Usage: dist.sh FOLDER LDFLAGS, from the repository's root, after `make build`.
set -eu
out=$1 ldflags=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bridge() { env -i HOME="$scratch" build/bridge "$@"; }
version=$(bridge version | cut -d' ' -f2)

mkdir -p "$out"
rm -f "$out"/session-bridge-*
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	name=session-bridge-$version-${platform%/*}-${platform#*/}
	mkdir "$scratch/$name"
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -ldflags "$ldflags" -o "$scratch/$name/session-bridge" ./cmd/bridge
	ln -s session-bridge "$scratch/$name/bridge"
	cp -R README.md CONTRIBUTING.md docs "$scratch/$name"
	tar -czf "$out/$name.tar.gz" -C "$scratch" "$name"
done
bridge install --vsix "$out/session-bridge-$version.vsix" >/dev/null

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum session-bridge-*; else shasum -a 256 session-bridge-*; fi >checksums.txt
cat checksums.txt
