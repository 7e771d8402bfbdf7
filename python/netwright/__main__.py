"""`python -m netwright` and the wheel's `netwright` command start the program that comes with the package."""

import os
import signal
import sys

from netwright.places import PROGRAM


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])


if __name__ == "__main__":
    main()
