#!/usr/bin/env bash
# Neovim, and VS Code as code-server.
set -euo pipefail
nvim=0.12.2
code_server=4.114
from_conda nvim $nvim
offer nvim-$nvim/bin/nvim
from_conda code-server $code_server

# The package's own wrapper takes any node on PATH and splits arguments at spaces.
prefix=$PWD/.tools/code-server-$code_server
cat >.tools/bin/code-server <<WRAPPER
#!/bin/sh
exec "$prefix/bin/node" "$prefix/share/code-server/out/node/entry.js" "\$@"
WRAPPER
chmod +x .tools/bin/code-server
