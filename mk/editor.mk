LINT_TARGETS += lint-extension

.PHONY: lint-extension
lint-extension: editors/vscode/node_modules/.package-lock.json
	cd editors/vscode && npm run --silent lint && npm run --silent typecheck

editors/vscode/node_modules/.package-lock.json: editors/vscode/package-lock.json
	cd editors/vscode && npm ci --ignore-scripts --no-audit --no-fund
