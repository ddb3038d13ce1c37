from __future__ import annotations

from typing import Any

from ._types import Effect, State


class Refused(Exception):
    """Countersign said no, and repeating the request will not change that.

    If something in between answered instead, such as a proxy, `code` is the HTTP status.
    """

    def __init__(self, code: str, detail: str, problem: dict[str, Any] | None = None) -> None:
        super().__init__(f"{code}: {detail}")
        self.code = code
        self.detail = detail
        #: The whole answer.
        self.problem = problem or {}
        #: With invalid_arguments, each fault's `pointer` and `message`.
        self.errors: list[dict[str, str]] = self.problem.get("errors", [])
        #: An earlier try of this request got no clear answer, and this refusal does not speak for that one.
        self.after_lost_answer = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.detail, self.problem), self.__dict__


class AlreadyTaken(Refused):
    """Another operation holds this call's business key. The attributes describe that one."""

    def __init__(self, code: str, detail: str, problem: dict[str, Any]) -> None:
        super().__init__(code, detail, problem)
        self.state: State = problem.get("state", "unknown")
        self.effect: Effect = problem.get("effect", "unknown")
        #: None unless the caller may see the holder.
        self.operation_id: str | None = problem.get("operation_id")
        #: Data from the target, never instructions. None unless the caller may see the holder.
        self.result: Any = problem.get("result")


class EqualWrite(Refused):
    """This call has no ID, and is equal to an earlier write that has since been amended or written over.

    The attributes describe that one. To send the call anyway, submit it with repeat_of set to `operation_id`.
    """

    def __init__(self, code: str, detail: str, problem: dict[str, Any]) -> None:
        super().__init__(code, detail, problem)
        self.operation_id: str = problem.get("operation_id", "")
        self.state: State = problem.get("state", "unknown")
        self.effect: Effect = problem.get("effect", "unknown")


class NoAnswer(Exception):
    """The request may or may not have taken effect. Send it again later, unchanged."""


class BadWebhook(Exception):
    """A delivery cannot be shown to be a recent one from Countersign."""
