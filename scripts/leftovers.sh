#!/bin/sh
# Fails if a process still runs in a test's scratch folder, which was removed when that test ended.
set -u

# Processes end while find reads /proc, and other users' can't be read, so its errors say nothing.
leftovers() {
	find /proc/[0-9]*/cwd -maxdepth 0 -lname '/tmp/bed* (deleted)' 2>/dev/null | cut -d/ -f3
}

# The last tests' processes may still be on their way out.
for _ in $(seq 60); do
	pids=$(leftovers)
	[ -n "$pids" ] || exit 0
	sleep 1
done
echo "These processes outlived their tests. Find out why, and end them before the next run:" >&2
ps -o pid,etime,args -p "$(echo "$pids" | paste -sd, -)" >&2
exit 1
