"""Tree-structured Parzen search through Optuna, which sees each parameter as a unit float."""

from collections.abc import Sequence
from contextlib import suppress

from tabduel.models.space import Params, Space

RANDOM_FIRST = 8  # configurations, the default included, before the search starts to learn
EDGE = 1e-6  # keeps a draw off the ends, where an unbounded distribution is infinite


def propose(
    space: Space, classify: bool, past: Sequence[tuple[Params, float]], seed: int
) -> Params:
    """The next configuration, from earlier ones and their losses. It keeps no state of its own."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    dimensions = space.dimensions(classify)
    units = dict.fromkeys(dimensions, optuna.distributions.FloatDistribution(EDGE, 1 - EDGE))
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=1, seed=seed))
    for params, loss in past:
        with suppress(KeyError, TypeError, ValueError):  # a default may lie outside the space
            at = {
                name: min(max(each.cdf(params[name]), EDGE), 1 - EDGE)
                for name, each in dimensions.items()
            }
            study.add_trial(
                optuna.trial.create_trial(params=at, distributions=dict(units), value=loss)
            )
    return space.at(study.ask(dict(units)).params, classify)
