"""The `argus` command."""

import os
import signal
import sys

from argus import _native


def main() -> int:
    # Python's own handler would only set a flag that the native code never looks at.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Python ignores this one, and a program under `argus run` would inherit that.
    if hasattr(signal, "SIGXFSZ"):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # For a Python under `argus run` that has no copy of its own.
    os.environ["ARGUS_PACKAGE"] = os.path.dirname(os.path.abspath(__file__))
    return _native.main(sys.argv, sys.executable)


if __name__ == "__main__":
    sys.exit(main())
