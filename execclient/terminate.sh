# Ends every process whose environment holds $1=$2, and their descendants.
# The two come apart so that ps does not show them as a mark on this script.
# Each is stopped when found, so that none can fork or orphan a child meanwhile.
if [ -d /proc/self ]; then
	marked() { grep -lsxzF -- "$1=$2" /proc/[0-9]*/environ | cut -d/ -f3; }
	children() { grep -lsE "^PPid:[[:space:]]+($(echo "$1" | tr , '|'))\$" /proc/[0-9]*/status | cut -d/ -f3; }
else
	marked() { ps -axEww -o pid= -o command= | awk -v name="$1" -v id="$2" 'index($0, name "=" id) { print $1 }'; }
	children() { pgrep -P "$1"; }
fi
found=
while :; do
	new=
	for pid in $(marked "$1" "$2") $([ -z "$found" ] || children "${found#,}"); do
		case "$found," in *",$pid,"*) continue ;; esac
		kill -STOP "$pid" 2>/dev/null
		found="$found,$pid" new=yes
	done
	[ -n "$new" ] || break
done
[ -z "$found" ] || kill -KILL $(echo "$found" | tr , ' ') 2>/dev/null
