LINT_TARGETS += lint-extension lint-lua

.PHONY: lint-extension lint-lua
lint-extension: editors/vscode/node_modules/.package-lock.json
	cd editors/vscode && npm run --silent lint && npm run --silent typecheck

editors/vscode/node_modules/.package-lock.json: editors/vscode/package-lock.json
	cd editors/vscode && npm ci --ignore-scripts --no-audit --no-fund

lint-lua:
	@bash scripts/fetch.sh scripts/fetch/lint/selene.sh
	cd internal/editor/nvim && ../../../.tools/bin/selene .
