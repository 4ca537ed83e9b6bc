"""Watch a command that runs beside the test."""

import time

import psutil
import pytest

from tabduel.store.folder import stored_spec
from tabduel.store.store import Store


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("the condition never held")


def stored_fits(folder):
    if not stored_spec(folder):
        return 0
    with Store(folder) as store:
        return len(store.fits().query("view != 'all-rows'"))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
