#!/usr/bin/env bash
set -euo pipefail
version=2.12.2
from_conda golangci-lint $version
offer golangci-lint-$version/bin/golangci-lint
