"""Opening a model in the window, which is a process of its own."""

import os
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

from netwright import _engine
from netwright.errors import Error
from netwright.jobs import POLL_SECONDS, perform
from netwright.loading import load
from netwright.model import Model
from netwright.places import PROGRAM, TemporaryFolder


class _Window:
    def __init__(self, folder: TemporaryFolder, needed: object) -> None:
        self._log = folder.path / "window.log"
        # OpenCV and PyQt point these at their own Qt.
        environment = {name: held for name, held in os.environ.items() if not name.endswith("PLUGIN_PATH")}
        with self._log.open("wb") as log:
            # In a session of its own, Ctrl+C in the terminal does not end it with the user's edits in it.
            self._process = subprocess.Popen(
                [PROGRAM, "--lent", folder.path],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
                start_new_session=True,
            )
        threading.Thread(target=self._keep_until_closed, args=(folder, needed), daemon=True).start()

    def _keep_until_closed(self, *kept: object) -> None:
        self._process.wait()

    def wait_until(self, has_happened: Callable[[], bool]) -> bool:
        """Returns False if the user closes the window first."""
        while not has_happened():
            if self._process.returncode is not None:
                self._raise_if_failed()
                return has_happened()
            time.sleep(POLL_SECONDS)
        return True

    def _raise_if_failed(self) -> None:
        if self._process.returncode < 0:
            raise Error("The window has crashed. It offers your edits again when it is next started.")
        if self._process.returncode > 0:
            raise Error(self._log.read_text(errors="replace").strip().removeprefix("netwright: "))


def show(model: Any, *, wait: bool = True) -> Model:
    """Opens a model, or anything that `load` takes, in the window.

    It waits until you close the model there, and returns it with the edits that you have made, which its recipe then
    lists too. With `wait=False` it returns the model unchanged as soon as the window has it.
    """
    lent = load(model)
    folder = TemporaryFolder()
    lender = _engine.Lender(str(folder.path))
    steps = list(lent._steps)
    try:
        perform("Opening the window", lambda job: lender.lend(job, lent.name, lent._first, steps, lent._version, wait))
        window = _Window(folder, lent)
        if not wait:
            window.wait_until(lambda: lender.is_taken_up)
            return lent
        if not window.wait_until(lambda: lender.is_returned):
            return lent
    finally:
        # If nobody waits, the window asks before it lets edits go.
        lender.stop_waiting()
    version, taken = perform("Taking the edits over", lender.collect)
    returned = lent._followed_by(version, taken, [folder])
    # It has been read afresh.
    returned._numbering = object()
    if lender.sends_steps:
        # The window had the earlier steps too, and they may have been undone there.
        returned._steps = tuple(taken)
    return lent if returned._steps == lent._steps else returned
