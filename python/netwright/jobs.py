"""Makes the engine's long calls on another thread, while this one shows progress and listens for Ctrl+C."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from netwright import _engine
from netwright.errors import Error
from netwright.places import WORKERS

Result = TypeVar("Result")
Progress = Callable[[str, float, float | None], None]

QUIET_SECONDS = 1.0
POLL_SECONDS = 0.1

_progress: Progress | bool = True


def set_progress(progress: Progress | bool) -> None:
    """Says how a call that takes more than a second shows its progress.

    With True, the default, it keeps one line up to date on a terminal or in a notebook. With False it shows nothing.
    A function is called ten times a second with the activity, the seconds so far and, if known, the share that is done.
    """
    global _progress
    _progress = progress


class _StatusLine:
    def __init__(self) -> None:
        self._shown = ""

    def show(self, activity: str, seconds: float, share: float | None) -> None:
        is_watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        line = f"{activity}: {seconds:.0f} s" + (f", {share:.0%}" if share else "")
        if is_watched and line != self._shown:
            print("\r" + line.ljust(len(self._shown)), end="", file=sys.stderr, flush=True)
            self._shown = line

    def clear(self) -> None:
        if self._shown:
            print("\r" + " " * len(self._shown), end="\r", file=sys.stderr, flush=True)


def perform(activity: str, work: Callable[[_engine.Job], Result]) -> Result:
    job = _engine.Job(str(WORKERS))
    line = _StatusLine()
    start = time.monotonic()
    # Leaving this block waits for the thread, so the work never outlives the arrays that it reads.
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(work, job)
            while not wait([future], POLL_SECONDS).done:
                seconds = time.monotonic() - start
                if _progress and seconds >= QUIET_SECONDS:
                    report = line.show if _progress is True else _progress
                    report(activity, seconds, job.progress or None)
        finally:
            job.cancel()
            line.clear()
    if isinstance(refusal := future.exception(), Error):
        # The other thread's frames would only stand between the user and the message.
        raise refusal.with_traceback(None)
    return future.result()
