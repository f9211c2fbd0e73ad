#!/bin/sh
# Two shell sessions in a scratch folder ask and answer. It touches nothing else.
set -eu
binary=$PWD/build/bridge
scratch=$(mktemp -d)
listener=
trap '[ -z "$listener" ] || kill "$listener" 2>/dev/null; wait; rm -rf "$scratch"' EXIT

# With exec, a command in the background is the process that $! names.
run() {
	cd "$scratch/$1" && shift
	exec env -i HOME="$scratch" PATH="$PATH" TERM="${TERM:-dumb}" NO_COLOR="${NO_COLOR:-}" "$binary" "$@"
}
show() {
	folder=$1 && shift
	printf '\n%s $ bridge' "$folder"
	for word; do
		case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
	done
	echo
}
step() { show "$@" && (run "$@"); }

mkdir "$scratch/library" "$scratch/app"
echo "Login(user) is now Login(ctx, user), and returns a Session." >"$scratch/library/CHANGES"

step library start --summary "Reworking the auth API"
show library listen --exec "cat CHANGES"
(run library listen --exec "cat CHANGES" 2>/dev/null) &
listener=$!
until (run library status) | grep -q listening; do kill -0 "$listener"; done

step app connect library
step app peers
step app ask "What changed in the auth API?"
step app log
printf '\nIn Claude Code the same is /bridge start, /bridge connect and /bridge ask. `make install` sets that up.\n'
