import pytest

from tabduel.models.networks.training import seeded


@pytest.fixture(autouse=True)
def _seed_torch():
    with seeded(0):
        yield
