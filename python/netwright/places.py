"""Where the program lies, and where things are kept that only a file can bring to the engine."""

import atexit
import os
import shutil
import tempfile
import weakref
from functools import cache
from pathlib import Path

from netwright import _engine

StrPath = str | os.PathLike[str]

# It is laid out as `./dev install` lays it out.
_PREFIX = Path(__file__).resolve().parent / "_program"
PROGRAM = _PREFIX / "bin" / "netwright"
WORKERS = _PREFIX / "lib" / "netwright" / "bin"

_scratch = _engine.ScratchFolder()


def absolute(path: StrPath) -> str:
    """A model keeps its paths, and the working folder may change meanwhile."""
    return str(Path(path).absolute())


def _remove(folder: Path, owner: int) -> None:
    # A forked child has copies of the parent's objects, and must leave their files alone.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


@cache
def temporary_root() -> Path:
    root = Path(_scratch.path)
    # Python need not destroy its objects when it ends.
    atexit.register(_remove, root, os.getpid())
    return root


class TemporaryFolder:
    """A private folder that lasts for as long as this object does."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(dir=temporary_root(), prefix=""))
        weakref.finalize(self, _remove, self.path, os.getpid())
