"""Random search. A draw depends on (seed, model, index) alone, never on order or workers."""

from tabduel.models.space import Params, Space
from tabduel.store.snapshot import digest


def unit_draw(*names: object) -> float:
    """A uniform float strictly between 0 and 1."""
    return (int(digest(*names), 16) % 2**52 + 0.5) / 2**52


def random_params(space: Space, classify: bool, seed: int, model: str, config: int) -> Params:
    units = {name: unit_draw(seed, model, config, name) for name in space.dimensions(classify)}
    return space.at(units, classify)
