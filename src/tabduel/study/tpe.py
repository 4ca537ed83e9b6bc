"""Tree-structured Parzen search through Optuna.

It sees a choice among unordered options as categorical, and any other parameter as a unit float.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tabduel.models.space import Choice, Distribution, Params, Space

RANDOM_FIRST = 8  # configurations, the default included, before the search starts to learn
EDGE = 1e-6  # keeps a draw off the ends, where an unbounded distribution is infinite


def _categories(distribution: Distribution) -> list[float]:
    """A unit float for each option of an unordered choice. Rising numbers keep their order."""
    if not isinstance(distribution, Choice):
        return []
    options = list(distribution.options)
    if all(type(each) in (int, float) for each in options) and options == sorted(options):
        return []
    return [distribution.cdf(each) for each in options]


def propose(
    space: Space, classify: bool, past: Sequence[tuple[Params, float]], seed: int
) -> Params:
    """The next configuration, from earlier ones and their losses. It keeps no state of its own."""
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    dimensions = space.dimensions(classify)
    units: dict[str, Any] = {
        name: CategoricalDistribution(categories)
        if (categories := _categories(each))
        else FloatDistribution(EDGE, 1 - EDGE)
        for name, each in dimensions.items()
    }
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=1, seed=seed))
    for params, loss in past:
        with suppress(KeyError, TypeError, ValueError):  # a default may lie outside the space
            at = {
                name: min(max(each.cdf(params[name]), EDGE), 1 - EDGE)
                for name, each in dimensions.items()
            }
            study.add_trial(optuna.trial.create_trial(params=at, distributions=units, value=loss))
    return space.at(study.ask(units).params, classify)
