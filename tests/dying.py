"""`compare`, killed as it begins its n-th SQL statement: python dying.py DATA RUN N OPTIONS."""

import itertools
import json
import os
import signal
import sys

import tabduel
from tabduel.store import folder

data, run, last, options = sys.argv[1:]
statements, connect = itertools.count(1), folder.connect


def count(_):
    if next(statements) == int(last):
        os.kill(os.getpid(), signal.SIGKILL)


def watched(path):
    connection = connect(path)
    connection.set_trace_callback(count)
    return connection


folder.connect = watched
tabduel.compare(data, "churn", out=run, **json.loads(options))
