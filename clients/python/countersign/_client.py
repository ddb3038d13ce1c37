from __future__ import annotations

import json
import time
import urllib.parse
import urllib.request
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from ._errors import NoAnswer, Refused
from ._http import exchange
from ._types import Operation, Tool

#: The longest that one request asks the server to wait, in seconds. Many proxies give up at 60.
_LONG_POLL = 30


@dataclass(frozen=True)
class Client:
    """One agent's access to Countersign. Threads may share it.

    Each method sends its request again after a dropped connection, a 429 or a 5xx.
    It raises Refused if Countersign says no, and NoAnswer when its patience runs out.
    """

    url: str
    key: str = field(repr=False)
    #: The JWT of the person for whom the agent acts.
    user_token: str | None = field(default=None, repr=False)
    #: How long to keep repeating a request that gets no answer, in seconds.
    patience: float = 60

    def __post_init__(self) -> None:
        if not self.url.startswith(("http://", "https://")):
            raise ValueError("url must start with http:// or https://")
        # The standard library would refuse these too, but would quote the secret.
        if not (self.key.strip() + (self.user_token or "").strip()).isprintable():
            raise ValueError("key and user_token must each be one line of text")

    def submit(
        self,
        operation_id: str | None,
        tool: str,
        params: dict[str, Any],
        *,
        reason: str = "",
        run: str = "",
        repeat_of: str = "",
        after: str | None = None,
    ) -> Operation:
        """Submit an intent. Submitting it again under the same ID returns the same operation, for ever.

        With None for the ID, the call is known by its content. An equal one returns the earlier
        operation, marked `repeated`, while that is open and for the tool's repeat_window afterwards.
        If that one has since been amended or written over, this raises EqualWrite. To ask for a
        second write on purpose, give the first one's ID as repeat_of.

        With `after`, the write is sent only once the operation with that ID has succeeded.
        If that one ends any other way, this one is cancelled.
        """
        if operation_id == "":  # More likely a mistake than a wish for the weaker protection.
            raise Refused("invalid_request", "`operation_id` is empty. Pass None to submit without one.")
        if after == "":  # The write would be sent at once.
            raise Refused("invalid_request", "`after` is empty. Pass None if the write follows no other.")
        optional = {"operation_id": operation_id, "reason": reason, "run": run, "repeat_of": repeat_of, "after": after}
        intent = {"tool": tool, "params": params, **{name: value for name, value in optional.items() if value}}
        request = self._request("POST", "/v1/operations", intent)
        if operation_id is None:
            # By this name the server tells our resend after a lost answer from a new, equal call.
            request.add_header("Countersign-Call", uuid.uuid4().hex)
        return cast(Operation, exchange(request, "operation_id", self.patience))

    def get(self, operation_id: str) -> Operation:
        """Return the operation as it stands."""
        return self._operation("GET", _path(operation_id))

    def wait(self, operation_id: str, seconds: float) -> Operation:
        """Return the operation once it is final, or as it stands when the time is up.

        An outage is waited out for as long as `seconds` or the client's patience lasts.
        """
        deadline = time.monotonic() + seconds
        while True:
            began = time.monotonic()
            left = max(deadline - began, 0)
            poll = min(left, _LONG_POLL)
            request = self._request("GET", f"{_path(operation_id)}?wait={poll:.3f}s")
            operation: Operation = exchange(request, "operation_id", max(left, self.patience), poll)
            if operation["final"] or time.monotonic() >= deadline:
                return operation
            # A server that is stopping answers at once.
            time.sleep(max(min(began + 0.25, deadline) - time.monotonic(), 0))

    def amend(self, operation_id: str, digest: str, params: dict[str, Any]) -> Operation:
        """Replace all the parameters of the revision that has this digest, which voids its approvals."""
        try:
            return self._operation("POST", f"{_path(operation_id)}/revisions", {"digest": digest, "params": params})
        except Refused as refusal:
            if not refusal.after_lost_answer or refusal.code not in ("stale_digest", "wrong_state"):
                raise
            # The try whose answer was lost may be what changed the digest.
            operation = self.get(operation_id)
            if _same_json(operation["params"], params):
                return operation
            if self.had_params(operation, params):
                raise NoAnswer("the amendment may have been applied, but the operation now has other parameters") from None
            raise

    def cancel(self, operation_id: str) -> Operation:
        """Cancel an operation. Once it has been sent this is only a request, so read `effect`."""
        return self._operation("POST", f"{_path(operation_id)}/cancel")

    def undo(self, operation_id: str, undo_id: str, *, reason: str = "") -> Operation:
        """Ask to take an applied write back. The undo is a new operation with the ID undo_id, and needs an approval."""
        return self._operation("POST", f"{_path(operation_id)}/undo", {"operation_id": undo_id, "reason": reason})

    def had_params(self, operation: Operation, params: dict[str, Any]) -> bool:
        """Report whether any revision of a stored operation had these parameters. This changes nothing."""
        try:  # Only then does the server take its ID as a replay.
            self.submit(operation["operation_id"], operation["tool"], params, run=operation.get("run", ""))
        except Refused as refusal:
            if refusal.code == "idempotency_conflict":
                return False
            raise
        return True

    def operations(self, *, state: str = "", tool: str = "", run: str = "") -> Iterator[Operation]:
        """Yield the agent's operations, newest first."""
        query = {name: value for name, value in {"state": state, "tool": tool, "run": run}.items() if value}
        while True:
            page = exchange(self._request("GET", "/v1/operations?" + urllib.parse.urlencode(query)), "operations", self.patience)
            yield from page["operations"]
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def tools(self) -> list[Tool]:
        """Return the agent's tools."""
        return cast("list[Tool]", exchange(self._request("GET", "/v1/tools"), "tools", self.patience)["tools"])

    def _operation(self, method: str, path: str, body: dict[str, Any] | None = None) -> Operation:
        return cast(Operation, exchange(self._request(method, path, body), "operation_id", self.patience))

    def _request(self, method: str, path: str, body: dict[str, Any] | None = None) -> urllib.request.Request:
        headers = {"Authorization": f"Bearer {self.key.strip()}", "Content-Type": "application/json"}
        if self.user_token is not None:
            headers["Countersign-User-Token"] = self.user_token.strip()
        data = None if body is None else json.dumps(body).encode()
        return urllib.request.Request(self.url.rstrip("/") + path, data, headers, method=method)


def _path(operation_id: str) -> str:
    if not operation_id:
        raise ValueError("operation_id is empty")
    return "/v1/operations/" + urllib.parse.quote(operation_id, safe=":")


def _same_json(a: Any, b: Any) -> bool:
    """Compare as the server does: 1 is 1.0, and is not true."""

    def canonical(value: Any) -> str:
        return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)

    return canonical(a) == canonical(b)
