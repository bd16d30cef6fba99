"""Errors that have an HTTP status of their own. Any other `InputError` is a 400."""

from dragoman.errors import DragomanError


class Refusal(DragomanError):
    def __init__(self, status: int, message: str, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


def overloaded(what: str) -> Refusal:
    return Refusal(429, f"the server has too many {what} in hand; try again shortly", retry_after=1)
