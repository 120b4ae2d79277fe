# Ends every process whose environment holds $1, and their descendants.
# Each is stopped when found, so that none can fork or orphan a child meanwhile.
if [ -d /proc/self ]; then
	marked() { grep -lsxzF -- "$1" /proc/[0-9]*/environ | cut -d/ -f3; }
	children() { grep -lsE "^PPid:[[:space:]]+($(echo "$1" | tr , '|'))\$" /proc/[0-9]*/status | cut -d/ -f3; }
else
	marked() { ps -axEww -o pid= -o command= | grep -F -- "$1" | grep -vF -- "CODEHANDS_PROCESS=$CODEHANDS_PROCESS" | awk '{ print $1 }'; }
	children() { pgrep -P "$1"; }
fi
found=
while :; do
	new=
	for pid in $(marked "$1") $([ -z "$found" ] || children "${found#,}"); do
		case "$found," in *",$pid,"*) continue ;; esac
		kill -STOP "$pid" 2>/dev/null
		found="$found,$pid" new=yes
	done
	[ -n "$new" ] || break
done
[ -z "$found" ] || kill -KILL $(echo "$found" | tr , ' ') 2>/dev/null
