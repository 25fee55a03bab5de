"""Starts the `relayout` program. It is outside the package, which is slow to import."""

import os
import signal
import sys


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "relayout", "relayout")
    os.execv(program, ["relayout", *sys.argv[1:]])
