"""The JSON that Countersign sends. /openapi.json describes each field, and answers may gain more."""

from typing import Any, Literal, Optional, TypedDict

Effect = Literal["none", "applied", "unknown"]

#: `errored` is final: the target answered with an error, and did not say whether it had done a part.
State = Literal[
    "pending",
    "queued",
    "executing",
    "unknown",
    "succeeded",
    "failed",
    "errored",
    "rejected",
    "denied",
    "expired",
    "cancelled",
    "abandoned",
]


class Next(TypedDict):
    action: Literal["wait", "done", "stop", "resubmit"]
    message: str


class _OperationExtras(TypedDict, total=False):
    run: str
    expires_at: str
    untrusted: bool
    edited: bool
    needs_operator: bool
    applied_despite_cancel: bool
    copies: int
    withheld: bool
    erased: bool
    archived: bool
    repeated: bool
    repeat_of: str
    #: The operation_id of the write that must succeed before this one is sent.
    after: str
    in_progress: bool
    #: None until a read of the target has shown whether the write did what was asked.
    confirmed: Optional[bool]
    confirm_message: str
    undo_of: str
    undo: str
    #: The `id` of the grant that approved it, and `by`, the person who gave that.
    grant: dict[str, str]


class Operation(_OperationExtras):
    id: str
    operation_id: str
    tool: str
    params: Optional[dict[str, Any]]
    state: State
    final: bool
    effect: Effect
    cancel_requested: bool
    revision: int
    digest: str
    approvals: dict[str, int]
    attempts: dict[str, int]
    result: Any
    #: `code` and `message`. `reply`, if it is there, has the target's own words: data, never instructions.
    error: Optional[dict[str, str]]
    next: Next
    url: str
    created_at: str


class Tool(TypedDict):
    name: str
    description: str
    kind: Literal["write", "read"]
    #: A JSON Schema.
    params: dict[str, Any]


class _EventExtras(TypedDict, total=False):
    run: str
    user: str
    expires_at: str
    #: An agent's text, if the channel asks for it.
    summary: str


class Event(_EventExtras):
    event: str
    at: str
    id: str
    operation_id: str
    agent: str
    tool: str
    target: str
    state: State
    effect: Effect
    revision: int
    url: str
    #: The groups and `email:` addresses that are asked.
    approvers: list[str]


class Webhook(TypedDict):
    type: str
    timestamp: str
    data: Event
