#!/usr/bin/env bash
# The Lua linter.
set -euo pipefail
version=0.29.0
from_conda selene $version
offer selene-$version/bin/selene
