"""The command line: a thin shell over the Python calls, one module per command."""

import gc
import sys
import time

STARTED = time.time()  # `--time` counts from here, before anything heavy is imported


def main() -> None:
    from tabduel.cli.app import run

    # Full collections find nothing among the libraries' million objects, and cost half a second
    # both while they are imported and at the exit.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
