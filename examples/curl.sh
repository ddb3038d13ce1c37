#!/bin/sh
# A walk through the agent API. Start `countersign demo`, then set COUNTERSIGN_URL and COUNTERSIGN_KEY from what it prints.
set -eu

api() {
	path=$1
	shift
	curl -sS -w 'HTTP %{http_code}\n\n' -H "Authorization: Bearer $COUNTERSIGN_KEY" -H 'Content-Type: application/json' "$COUNTERSIGN_URL$path" "$@"
}

echo "# Your tools."
api /v1/tools

echo "# This queue needs no approval, so the ticket is opened while you wait."
api '/v1/operations?wait=20s' -d '{"operation_id": "walk-1", "tool": "create_ticket", "params": {"queue": "facilities", "title": "A chair wobbles"}}'

echo "# The same ID again is a replay: the same answer, and no second ticket."
api /v1/operations -d '{"operation_id": "walk-1", "tool": "create_ticket", "params": {"queue": "facilities", "title": "A chair wobbles"}}'

echo "# The same ID with other parameters is a conflict, and changes nothing."
api /v1/operations -d '{"operation_id": "walk-1", "tool": "create_ticket", "params": {"queue": "facilities", "title": "A desk wobbles"}}'

echo "# This queue needs an approval. The url in the answer is the approver's page."
api /v1/operations -d '{"operation_id": "walk-2", "tool": "create_ticket",
	"params": {"queue": "purchasing", "title": "A new kettle"}, "reason": "The old one leaks."}'

echo "# Ask by your own ID, which works even if you lost the answer above."
api '/v1/operations/walk-2?wait=1s'

echo "# Nothing has been sent, so a cancel is final."
api /v1/operations/walk-2/cancel -X POST
