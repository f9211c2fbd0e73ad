#!/bin/sh
# Shows bridge at work in a scratch folder, and touches nothing else. With the argument `top` it ends in the live view.
# The agents are stand-ins, which need no model: each is a process whose hooks this script runs, as its client would.
set -eu
binary=$PWD/build/bridge
command -v git >/dev/null || { echo "The demo needs git. Install it, and run this again." >&2 && exit 1; }
scratch=$(cd "$(mktemp -d)" && pwd -P)
children=
trap 'kill $children 2>/dev/null || :; wait; rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT PIPE TERM

# run FOLDER PROGRAM... runs a program there, for the folder's agent if it has one.
# It replaces its shell, so that in the background it is the process that $! names.
run() {
	client=
	[ ! -f "$scratch/$1.pid" ] || client="CLAUDECODE=1 CLAUDE_CODE_SESSION_ATTENDED=1 CLAUDE_PID=$(cat "$scratch/$1.pid")"
	cd "$scratch/$1" && shift
	exec env -i HOME="$scratch" PATH="$PATH" TERM="${TERM:-dumb}" NO_COLOR="${NO_COLOR:-}" $client "$@"
}

# step FOLDER WORD... shows a bridge command, and runs it.
step() {
	folder=$1 && shift
	printf '\n~%s$ bridge' "${folder:+/$folder}"
	for word; do
		case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
	done
	echo
	(run "$folder" "$binary" "$@")
}

# runHook AGENT EVENT FIELDS [FLAG] is run for `bridge hook`, with one event of an agent's.
runHook() {
	run "$1" "$binary" hook ${4:-} <<-END
		{"hook_event_name":"$2","session_id":"$1","cwd":"$scratch/$1",$3}
	END
}

# hook AGENT EVENT FIELDS prints the line that the agent's user would see, if there is one.
hook() { (runHook "$@") | sed -n 's/.*"systemMessage":"\(.*\)"}$/  \1/p'; }

# awaitListener FOLDER waits until the latest background process listens for that session.
awaitListener() {
	children="$children $!"
	until (run "" "$binary" peers "$1") | grep -q listening; do kill -0 $!; done
}

# agent FOLDER PROMPT opens an agent in a folder, and begins its turn.
agent() {
	sleep 86400 &
	children="$children $!" && echo $! >"$scratch/$1.pid"
	hook "$1" SessionStart '"source":"startup"'
	hook "$1" UserPromptSubmit "\"prompt\":\"$2\""
}

# edit AGENT LINE TEXT replaces a line of the agent's cart.py.
edit() {
	echo "$1 changes line $2 of cart.py, in its own worktree."
	file=$scratch/$1/cart.py
	edited=$(sed "$2s|.*|$3|" "$file") && echo "$edited" >"$file"
	hook "$1" PostToolUse '"tool_name":"Edit","tool_input":{"file_path":"cart.py"}'
}

mkdir "$scratch/library" "$scratch/shop"
echo "Login(user) is now Login(ctx, user), and returns a Session." >"$scratch/library/CHANGES"
cat >"$scratch/shop/cart.py" <<'END'
import prices


def total(items):
    return sum(items)
END
(run shop sh -ec 'git -c init.defaultBranch=main init -q; git add .
	git -c user.name=demo -c user.email=demo@example.com commit -qm Begin
	git worktree add -q ../taxes; git worktree add -q ../coupons')

echo "In a scratch folder, three stand-in agents work on one repository,"
echo "and a shell answers for a library. All that bridge prints is real."
agent shop "Drop the old order tables"
agent taxes "Add VAT to the total"
agent coupons "Let a coupon lower the total"
(run library "$binary" start --summary "Reworking the auth API") >/dev/null
(run library "$binary" listen --exec "cat CHANGES" 2>/dev/null) &
awaitListener library

printf '\n1. The sessions, and who needs you\n'
hook shop PermissionRequest '"tool_name":"Bash","tool_input":{"command":"make migrate"}'
edit taxes 5 "    return sum(items) * 1.2" >/dev/null
hook taxes Stop '"last_assistant_message":"The total now has VAT. Should shipping be taxed too?"'
runHook taxes Stop '"stop_hook_active":false' --wait &
awaitListener taxes
step "" peers

printf '\n2. A question, and its answer\n'
step coupons ask --to library "What changed in the auth API?"
hook coupons PostToolUse '"tool_name":"Bash","tool_input":{"command":"bridge ask"}' >/dev/null

printf '\n3. A collision, found at the edit\n\ntaxes has changed line 5 of cart.py.\n'
edit coupons 1 "import coupons, prices"
edit coupons 5 "    return sum(items) - coupons.discount()"
hook coupons PreToolUse '"tool_name":"Bash","tool_input":{"command":"pytest tests/test_cart.py"}'
step coupons overlap

if [ "${1:-}" = top ]; then
	step "" top
else
	printf '\n`sh scripts/demo.sh top` shows these sessions in the live view.\n`make install` sets bridge up for your own agents.\n'
fi
