#!/usr/bin/env bash
# Installs the editors that the tests drive, from conda-forge: VS Code as
# .tools/bin/code-server, and Neovim as .tools/bin/nvim.
set -euo pipefail

tools=$(cd "$(dirname "$0")/../.." && pwd)/.tools
code_server=code-server-4.114
nvim=nvim-0.12.2

# fetch NAME-VERSION installs that package into a folder of the same name.
fetch() {
	[ -x "$tools/$1/bin/${1%-*}" ] && return
	if ! command -v micromamba >/dev/null; then
		echo "The tests need ${1%-*} from conda-forge. Install micromamba, then run this again." >&2
		exit 1
	fi
	micromamba create --yes --quiet --prefix "$tools/$1" --channel conda-forge "${1%-*}=${1##*-}"
}

fetch "$code_server"
fetch "$nvim"
mkdir -p "$tools/bin"
ln -sfn "../$nvim/bin/nvim" "$tools/bin/nvim"

# The package's own wrapper takes any node on PATH and splits arguments at spaces.
cat >"$tools/bin/code-server" <<WRAPPER
#!/bin/sh
exec "$tools/$code_server/bin/node" "$tools/$code_server/share/code-server/out/node/entry.js" "\$@"
WRAPPER
chmod +x "$tools/bin/code-server"
