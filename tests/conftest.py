import os
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

os.environ["OMP_NUM_THREADS"] = "1"  # test processes run side by side
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real tables and published scores, kept beside the checkout and never in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no shared data folder beside the checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def quick_workers():
    """With `jobs=1` and `trials`, fits run in the test's process, which saves a worker's imports.

    A time budget, more jobs or a subprocess still get real workers.
    """
    from tabduel.study import resources

    def open_workers(options, budget, say, inline, real=resources._open_workers):
        return real(options, budget, say, inline or bool(options.jobs == 1 and options.trials))

    with patch.object(resources, "_open_workers", open_workers):
        yield
