from common.errors import InputError


class TransferError(InputError):
    """Trying again will not help until somebody changes something."""


class NotFoundError(TransferError):
    pass


class PassingError(TransferError):
    """A transient fault, which is worth a retry."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class HostKeyChangedError(TransferError):
    def __init__(self, message: str, offered: str) -> None:
        super().__init__(message)
        self.offered = offered
