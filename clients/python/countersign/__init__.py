"""A client for Countersign. It needs only the standard library."""

from ._client import Client
from ._errors import AlreadyTaken, BadWebhook, EqualWrite, NoAnswer, Refused
from ._ids import operation_id, run_name
from ._types import Next, Operation, State, Tool, Webhook
from ._webhooks import verify_webhook

__all__ = [
    "AlreadyTaken",
    "BadWebhook",
    "Client",
    "EqualWrite",
    "Next",
    "NoAnswer",
    "Operation",
    "Refused",
    "State",
    "Tool",
    "Webhook",
    "operation_id",
    "run_name",
    "verify_webhook",
]
