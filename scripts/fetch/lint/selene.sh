#!/usr/bin/env bash
# Installs selene, the Lua linter, from conda-forge as .tools/selene/bin/selene.
set -euo pipefail
version=0.29.0
.tools/selene/bin/selene --version 2>/dev/null | grep -qF "$version" && exit 0
if ! command -v micromamba >/dev/null; then
	echo "Linting the Lua needs selene from conda-forge. Install micromamba, then run this again." >&2
	exit 1
fi
micromamba create --yes --quiet --prefix "$PWD/.tools/selene" --channel conda-forge "selene=$version"
