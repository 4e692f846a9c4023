from collections.abc import Mapping


class NotifyHubError(Exception):
    pass


class Refused(NotifyHubError):
    """Nothing was stored, and the same request would be refused again."""

    def __init__(
        self, status: int, code: str, detail: str, errors: Mapping[str, list[str]]
    ) -> None:
        super().__init__(status, code, detail, errors)  # so that it can be pickled
        self.status, self.code, self.detail, self.errors = status, code, detail, errors

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.detail}"


class Unavailable(NotifyHubError):
    """The retries ran out. The request may have been accepted: repeat it with the same key."""

    def __init__(self, cause: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.status, self.retry_after = status, retry_after


class BadWebhook(NotifyHubError):
    """The request is not NotifyHub's, or is too old."""
