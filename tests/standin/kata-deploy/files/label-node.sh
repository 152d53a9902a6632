#!/bin/sh
# Labels the node as the real installer does when it has finished, then stays up.
set -eu
trap 'exit 0' TERM

# A shell runs traps during `wait`, but not during a command in the foreground.
pause() {
	sleep "$1" &
	wait $!
}

# The delay exposes a client that does not wait for the label.
pause 3
until kubectl label node "$NODE_NAME" katacontainers.io/kata-runtime=true --overwrite; do
	pause 1
done
pause inf
