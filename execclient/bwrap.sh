#!/bin/sh
# Stands first on the PATH of Codex's sandbox launcher and adds CodeHands' mounts
# to its bubblewrap call: $CODEHANDS_EARLY under Codex's own, $CODEHANDS_LATE over them.
bwrap=$CODEHANDS_BWRAP early=$CODEHANDS_EARLY late=$CODEHANDS_LATE fd=9
unset CODEHANDS_BWRAP CODEHANDS_EARLY CODEHANDS_LATE

refuse() {
	echo "$1 became a link while the sandbox was starting" >&2
	exit 1
}

# Lowers $fd to a descriptor that is not in use.
free() {
	while [ -e "/proc/$$/fd/$fd" ]; do fd=$((fd - 1)); done
}

# Opens $1 as $fd and checks that no link led there. What is mounted is the
# descriptor, so a later swap changes nothing.
hold() {
	free
	eval "exec $fd<\"\$1\""
	[ "$(readlink "/proc/$$/fd/$fd")" = "$1" ] || refuse "$1"
}

for argument; do
	shift
	case $argument in
	--dev) eval "$early" ;;
	--proc | --remount-ro) eval "$late" && late= ;; # Codex leaves /proc out where it cannot be mounted
	esac
	set -- "$@" "$argument"
done

# Codex gives the sandbox, but not its trial runs, a process group of its own,
# and ends it with SIGKILL to this process alone. That can catch bubblewrap
# between its fork and its go-ahead to the child, which then waits for ever. So a
# guard ends the whole group once this shell, the pipe's only writer, has gone.
pipe=${0%/*}/tmp/guard.$$
free
{ [ $fd -gt 2 ] && kill -0 -$$ && { [ -p "$pipe" ] || mkfifo "$pipe"; }; } 2>/dev/null || exec "$bwrap" "$@"
eval "exec $fd<>\"\$pipe\""
(
	eval "exec <\"\$pipe\" >/dev/null 2>&1 $fd>&-"
	rm -f "$pipe"
	read -r _
	kill -KILL -$$
) &
eval "\"\$bwrap\" \"\$@\" $fd>&-"
