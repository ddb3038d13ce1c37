"""IDs from a framework's own. These never change, because saved calls depend on them."""

import hashlib
import json
import re


def operation_id(conversation_id: str, tool_call_id: str) -> str:
    """Turn a framework's tool-call ID into an operation ID.

    It protects only if the tool call is saved before it is submitted: a model that is
    asked again after a crash gives a new ID, and the write would happen twice.
    Some frameworks number their calls anew in each conversation.
    """
    joined = f"{conversation_id}:{tool_call_id}"
    if re.fullmatch(r"[\w.-]{1,60}:[\w.-]{1,60}", joined, re.ASCII):
        return joined
    return hashlib.sha256(json.dumps([conversation_id, tool_call_id]).encode()).hexdigest()


def run_name(conversation_id: str) -> str:
    """Turn a framework's conversation ID into the name of a run."""
    if re.fullmatch(r"\w[\w.:-]{0,127}", conversation_id, re.ASCII):
        return conversation_id
    return hashlib.sha256(conversation_id.encode()).hexdigest()
