#!/usr/bin/env bash
# Debian keeps only its current Chromium, so this version can't be pinned.
# Xvfb is the display for the test of a headed browser.
set -euo pipefail
packages=
command -v chromium >/dev/null || packages="chromium fonts-dejavu-core"
command -v Xvfb >/dev/null || packages="$packages xvfb"
[ -z "$packages" ] && exit 0
if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
	echo "Install these with your package manager: $packages" >&2
	exit 1
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
# shellcheck disable=SC2086 # a list of words
apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 $packages
