#!/usr/bin/env bash
# Runs the given fetch scripts from the repository's root, with the functions
# below, and names those that failed. The tests then skip what is missing; with
# CI=true that is a failure.
cd "$(dirname "$0")/.." || exit 1

# from_npm FOLDER PACKAGE@VERSION… installs packages into .tools/FOLDER, without running their scripts.
from_npm() {
	local folder=.tools/$1
	shift
	[ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ] && return
	mkdir -p "$folder"
	npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error "$@"
	echo "$*" >"$folder/installed"
}

# from_conda NAME VERSION installs a program of conda-forge into .tools/NAME-VERSION.
from_conda() {
	[ -x ".tools/$1-$2/bin/$1" ] && return
	if ! command -v micromamba >/dev/null; then
		echo "$1 comes from conda-forge. Install micromamba, then run this again." >&2
		return 1
	fi
	micromamba create --yes --quiet --prefix "$PWD/.tools/$1-$2" --channel conda-forge "$1=$2"
}

# offer PATH… links programs under .tools into .tools/bin.
offer() {
	local program
	for program; do ln -sfn "../$program" ".tools/bin/${program##*/}"; done
}

export -f from_npm from_conda offer
mkdir -p .tools/bin
missing=
for script in "$@"; do
	bash "$script" || missing="$missing $(basename "$script" .sh)"
done
if [ -n "$missing" ]; then
	echo "Could not get:$missing. What needs them can't run." >&2
	[ "${CI:-}" != true ]
fi
