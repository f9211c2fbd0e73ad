#!/usr/bin/env bash
# Installs the system's programs that the tests drive. Debian keeps only its
# current Chromium, so these versions can't be pinned.
set -euo pipefail

packages=()
# need PROGRAM PACKAGE… asks for the packages unless the program is there.
need() { command -v "$1" >/dev/null || packages+=("${@:2}"); }

need chromium chromium fonts-dejavu-core
need Xvfb xvfb # the display of a headed browser
need xdotool xdotool # answers that browser's own dialogs
need tmux tmux
need pgrep procps
need bwrap bubblewrap # Claude Code's Bash sandbox, with socat
need socat socat
need clangd clangd
need rg ripgrep # the floor of a benchmark
# Tests have a scratch HOME, in which rustup finds no toolchain. Debian 12 keeps a current Rust under these names.
if grep -qs bookworm /etc/os-release; then
	need /usr/bin/rust-analyzer rust-web-analyzer rust-web-src rustc-web cargo-web rustfmt-web
else
	need /usr/bin/rust-analyzer rust-analyzer rust-src rustc cargo rustfmt
fi
need /usr/bin/nvim neovim # an old Neovim, beside the current one of editors.sh
[ ${#packages[@]} = 0 ] && exit 0

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
	echo "Install these with your package manager: ${packages[*]}" >&2
	exit 1
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${packages[@]}"
