#!/usr/bin/env bash
set -euo pipefail
version=2.12.2
.tools/bin/golangci-lint version 2>/dev/null | grep -qF "$version" && exit 0
prefix=$PWD/.tools/golangci-lint
if command -v micromamba >/dev/null && micromamba create -q -y -p "$prefix" -c conda-forge "golangci-lint=$version"; then
	ln -sf "$prefix/bin/golangci-lint" .tools/bin/
else
	GOBIN=$PWD/.tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi
