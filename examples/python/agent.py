"""Handle a model's tool call through Countersign.

Install the client with `pip install ./clients/python`. Start `countersign demo`, set COUNTERSIGN_URL and
COUNTERSIGN_KEY from what it prints, and run this file as often as you like: it opens one ticket.
"""

import json
import os
from typing import Any

from countersign import Client, Refused, operation_id, run_name


def handle(client: Client, conversation_id: str, tool_call: dict[str, Any]) -> str:
    """Return what to tell the model about its tool call, which must already be saved."""
    stable_id = operation_id(conversation_id, tool_call["id"])
    try:
        client.submit(stable_id, tool_call["name"], tool_call["input"], run=run_name(conversation_id))
    except Refused as refusal:
        return json.dumps({"refused": str(refusal)})
    operation = client.wait(stable_id, seconds=20)
    return json.dumps({name: operation.get(name) for name in ("state", "result", "error", "next")})


if __name__ == "__main__":
    gateway = Client(os.environ["COUNTERSIGN_URL"], os.environ["COUNTERSIGN_KEY"])
    ticket = {"queue": "facilities", "title": "The kitchen tap drips"}
    call = {"id": "call_01", "name": "create_ticket", "input": ticket}
    print(handle(gateway, "chat-42", call))
    # A framework that crashed and resumed from its saved call makes the same call again, and gets the same ticket.
    print(handle(gateway, "chat-42", call))
