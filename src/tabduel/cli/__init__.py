"""The command line: a thin shell over the Python calls, one module per command."""

import sys
import time

STARTED = time.time()  # `--time` counts from here, before anything heavy is imported


def main() -> None:
    from tabduel.cli.app import run

    sys.exit(run(sys.argv[1:]))
