#!/usr/bin/env bash
set -euo pipefail
command -v tmux >/dev/null && command -v pgrep >/dev/null && exit 0
if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
	echo "Install tmux and pgrep with your package manager." >&2
	exit 1
fi
apt-get update -qq && apt-get install -y -qq tmux procps
