#!/bin/sh
# Stands first on the PATH of Codex's sandbox launcher and adds CodeHands' mounts
# to its bubblewrap call: $CODEHANDS_EARLY under Codex's own, $CODEHANDS_LATE over them.
bwrap=$CODEHANDS_BWRAP early=$CODEHANDS_EARLY late=$CODEHANDS_LATE fd=9
unset CODEHANDS_BWRAP CODEHANDS_EARLY CODEHANDS_LATE

refuse() {
	echo "$1 became a link while the sandbox was starting" >&2
	exit 1
}

# Opens $1 as $fd and checks that no link led there. What is mounted is the
# descriptor, so a later swap changes nothing.
hold() {
	while [ -e "/proc/$$/fd/$fd" ]; do fd=$((fd - 1)); done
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
exec "$bwrap" "$@"
