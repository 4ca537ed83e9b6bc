import io
from contextlib import suppress
from types import SimpleNamespace

import pytest
from rich.console import Console

from tabduel.reporting.progress import Progress


@pytest.mark.parametrize(("interrupted", "log"), [(False, "100% · fits: 2 ok\n"), (True, "")])
def test_a_log_ends_at_100_percent_only_if_the_work_does(interrupted, log):
    console = Console(file=io.StringIO(), force_terminal=False)
    with suppress(KeyboardInterrupt), Progress(console, lambda fits: 0.8) as progress:
        progress([SimpleNamespace(status="ok")] * 2)
        if interrupted:
            raise KeyboardInterrupt
    assert console.file.getvalue() == log
