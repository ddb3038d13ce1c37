"""One request, sent again until it has a clear answer."""

from __future__ import annotations

import http.client
import json
import random
import time
import urllib.error
import urllib.request
from typing import Any

from ._errors import AlreadyTaken, EqualWrite, NoAnswer, Refused

#: How long an answer may take, beyond the time for which the server is asked to wait.
_TIMEOUT = 45

#: The refusals that have a class of their own, by code.
_REFUSALS: dict[str, type[Refused]] = {"already_taken": AlreadyTaken, "equal_write": EqualWrite}


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key to another address, and turn a POST into a GET."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def exchange(request: urllib.request.Request, expect: str, patience: float, wait: float = 0) -> Any:
    """Return the answer, which is a JSON object with the member `expect`."""
    opener = urllib.request.build_opener(_NoRedirects)
    deadline, pause, lost = time.monotonic() + patience, 0.25, False
    while True:
        delay = pause * random.uniform(0.75, 1)
        try:
            response, body = _send(opener, request, wait + _TIMEOUT)
        except (OSError, http.client.HTTPException) as error:
            trouble, lost = str(error), True
        else:
            status = response.status
            if status < 300 and expect in body:
                return body
            refusal = _refusal(status, response.reason, body)
            if 300 <= status < 500 and status not in (408, 429):
                refusal.after_lost_answer = lost
                raise refusal
            trouble = str(refusal) if status >= 300 else "the answer is not Countersign's"
            lost = lost or status != 429
            seconds = response.headers.get("Retry-After", "")
            delay = max(delay, float(seconds) if seconds.isdecimal() else 0)
        if time.monotonic() + delay > deadline:
            raise NoAnswer(trouble)
        time.sleep(delay)
        pause = min(2 * pause, 8)


def _send(opener: urllib.request.OpenerDirector, request: urllib.request.Request, timeout: float) -> tuple[Any, dict[str, Any]]:
    try:
        response = opener.open(request, timeout=timeout)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        try:
            body = json.load(response)
        except ValueError:
            body = None
    return response, body if isinstance(body, dict) else {}


def _refusal(status: int, reason: str, problem: dict[str, Any]) -> Refused:
    code, detail = problem.get("code"), problem.get("detail")
    if isinstance(code, str) and isinstance(detail, str):
        return _REFUSALS.get(code, Refused)(code, detail, problem)
    if 300 <= status < 400:
        reason += ". Redirects are not followed: give the client Countersign's own URL."
    return Refused(str(status), reason)
