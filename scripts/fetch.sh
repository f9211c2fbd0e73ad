#!/usr/bin/env bash
# Runs the given fetch scripts from the repository's root and names those that
# failed. The tests then skip what is missing; with CI=true that is a failure.
cd "$(dirname "$0")/.." || exit 1
mkdir -p .tools/bin
missing=
for script in "$@"; do
	bash "$script" || missing="$missing $(basename "$script" .sh)"
done
if [ -n "$missing" ]; then
	echo "Could not get:$missing. Tests that need them can't run." >&2
	[ "${CI:-}" != true ]
fi
