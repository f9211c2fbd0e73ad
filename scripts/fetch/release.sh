#!/usr/bin/env bash
# Release 1.0.0 with its plugin, built from this repository's history, to run beside today's code.
set -euo pipefail
commit=8a3eea7 folder=.tools/bridge-1.0.0
if [ ! -x "$folder/build/bridge" ]; then
	mkdir -p "$folder"
	git archive "$commit" | tar -x -C "$folder"
	(cd "$folder" && CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags '-s -w' -o build/bridge ./cmd/bridge)
fi
ln -sfn ../bridge-1.0.0/build/bridge .tools/bin/bridge-1.0.0
