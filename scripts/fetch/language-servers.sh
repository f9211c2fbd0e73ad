#!/usr/bin/env bash
set -euo pipefail
gopls=v0.23.0
[ -x .tools/gopls-$gopls/gopls ] || GOBIN=$PWD/.tools/gopls-$gopls go install golang.org/x/tools/gopls@$gopls
offer gopls-$gopls/gopls
# 5.3 is the last line of typescript-language-server that runs on Node.js 20.
from_npm language-servers typescript-language-server@5.3.0 typescript@6.0.3 pyright@1.1.414
offer language-servers/node_modules/.bin/{typescript-language-server,pyright-langserver}
