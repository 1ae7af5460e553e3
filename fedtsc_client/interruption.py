"""Lets a job that has failed or was cancelled stop in the middle of long local work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


@contextmanager
def interruptible(check: Callable[[], None]) -> Iterator[None]:
    """Within the block, this thread's checkpoints call `check`, which stops the work by raising."""
    with _check.set(check):
        yield


def checkpoint() -> None:
    _check.get()()
