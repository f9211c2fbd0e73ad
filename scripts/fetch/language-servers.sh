#!/usr/bin/env bash
# Installs the language servers that the tests drive into .tools/bin.
set -euo pipefail

gopls="gopls-v0.23.0"
scripts="language-servers"
# The last line of typescript-language-server that runs on Node.js 20.
packages=(typescript-language-server@5.3.0 typescript@6.0.3 pyright@1.1.414)

[ -x ".tools/$gopls/gopls" ] || GOBIN=$PWD/.tools/$gopls go install "golang.org/x/tools/gopls@${gopls#gopls-}"
if [ "$(cat ".tools/$scripts/installed" 2>/dev/null)" != "${packages[*]}" ]; then
	mkdir -p ".tools/$scripts"
	npm install --prefix ".tools/$scripts" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error "${packages[@]}"
	echo "${packages[*]}" >".tools/$scripts/installed"
fi

mkdir -p .tools/bin
ln -sfn "../$gopls/gopls" .tools/bin/gopls
for program in typescript-language-server pyright-langserver; do
	ln -sfn "../$scripts/node_modules/.bin/$program" ".tools/bin/$program"
done
