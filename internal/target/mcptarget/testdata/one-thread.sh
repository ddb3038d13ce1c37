#!/bin/sh
# An MCP server with one thread. A call answers with its process ID and folder, or with the expansion of $SAYS.
# It keeps notes in the folder $NOTES. A call with "slow" writes half a file there, and the rest once "go" exists.
if [ -n "$ONLY_ONCE" ]; then mkdir "$NOTES/lock" || exit 1; fi
echo "$$ $PWD" >>"$NOTES/started"
while [ -e "$NOTES/installing" ]; do sleep 0.02; done
while IFS= read -r line; do
	case $line in '{"jsonrpc":"2.0","id":'*'}') ;; *) continue ;; esac
	id=${line#*'"id":'}
	id=${id%%,*}
	result='{"protocolVersion":"2025-11-25","tools":[]}'
	case $line in *'"tools/call"'*)
		echo call >>"$NOTES/calls"
		case $line in *'"slow"'*)
			printf half >"$NOTES/file"
			until [ -e "$NOTES/go" ]; do sleep 0.02; done
			printf whole >"$NOTES/file"
			;;
		esac
		text="$$ $PWD"
		if [ -n "$SAYS" ]; then eval "text=\"$SAYS\""; fi
		result="{\"content\":[{\"type\":\"text\",\"text\":\"$text\"}]}"
		;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
