"""The trials behind the published results, which a benchmark may take in place of fitting."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from tabduel.errors import InputError
from tabduel.models.base import Model
from tabduel.models.registry import get_models
from tabduel.models.space import Params
from tabduel.store.records import AS_IS, BASELINE, ArmKey, Fit, Key, Status, TrialKey
from tabduel.store.spec import BenchmarkSpec
from tabduel.store.store import FIGURES, Store
from tabduel.study.arm import Arm

FILE = Path(__file__).with_name("baselines.parquet")
OPTIONS = "--size, --seed, --space, --search and --xgboost-stopping"
NEEDS_TRIALS = "A run with baselines needs --trials, as their times come from other machines."


def trials_of(store: Store) -> pd.DataFrame:
    """A run's finished fits, as `FILE` holds them."""
    fits = store.fits()
    fits = fits[(fits.view == AS_IS) & (fits.status == Status.OK)]
    keys = list(map(Key._make, fits[list(Key._fields)].itertuples(index=False)))
    return fits.drop(columns=["status", "note"]).assign(
        identity=list(map(store.identity, keys)),
        versions=[json.dumps(store.versions(key)) for key in keys],
        **asdict(store.spec),
    )


def matching_baselines(
    spec: BenchmarkSpec,
    arms_of: Callable[[Sequence[Model]], list[Arm]],
    trials: int | None,
    fitted: Sequence[Model],
) -> list[Fit]:
    """The fits that these arms would make in the same way, on the same rows and splits.

    Every model gets as many `trials` as the others. So a shorter search is taken only for the
    `fitted` models, which go on from it.
    """
    if not trials:
        raise InputError(NEEDS_TRIALS)
    table = pd.read_parquet(FILE)
    options = pd.Series(asdict(spec))
    table = table[(table[options.index] == options).all(axis=1)]
    if table.empty:
        raise InputError(
            f"No baselines were fitted with this run's {OPTIONS}; use those of the results in "
            "docs/benchmark.md or docs/shwartz-ziv.md, or leave out --baselines."
        )
    arms = arms_of(get_models(table.model.unique().tolist()))
    matches = list(_matching(table[table.config < trials], arms))
    if not matches:
        raise InputError(
            "No baselines were fitted on these tasks' rows and splits; use the authors' copies "
            "as --data-dir, or leave out --baselines."
        )
    whole = {fit.key.arm for fit in matches if fit.key.config == trials - 1}
    whole |= {arm.key for arm in arms_of(fitted)}
    if not (fits := [fit for fit in matches if fit.key.arm in whole]):
        most = max(fit.key.config for fit in matches) + 1
        raise InputError(
            f"On these tasks no baseline has {trials} trials, so the contest would be uneven; "
            f"give --trials {most} or fewer, or leave out --baselines."
        )
    return fits


def _matching(table: pd.DataFrame, arms: Sequence[Arm]) -> Iterator[Fit]:
    by_key = {arm.key: arm for arm in arms}
    for row in table.itertuples():
        if (arm := by_key.get(ArmKey(row.task, row.view, row.model))) is None:
            continue
        config, fold, params = row.config, row.fold, json.loads(row.params)
        drawn = arm.learns(config) or _rounded(params) == _rounded(arm.params(config, fold))
        if drawn and (job := arm.job(config, fold, params)).identity == row.identity:
            figures = {name: getattr(row, name) for name in FIGURES}
            yield job.result(Status.OK, BASELINE, versions=json.loads(row.versions), **figures)


def _rounded(params: Params) -> Params:
    """Processors differ in the last digit of a logarithmic draw."""
    return json.loads(json.dumps(params), parse_float=lambda text: f"{float(text):.10g}")


def add_baselines(store: Store, fits: Sequence[Fit]) -> None:
    """A configuration that the run has begun itself stays its own."""
    stored = store.fits()
    own = stored.loc[stored.note != BASELINE, list(TrialKey._fields)]
    begun = set(own.itertuples(index=False, name=None))
    store.add_fits(fit for fit in fits if fit.key.trial not in begun)


def drop_outgrown_baselines(store: Store, trials: int | None, fitted: Sequence[Arm]) -> None:
    """Once a run's budget has grown, the searches that it only borrowed may fall short of it."""
    stored = store.fits()
    stored = stored[stored.view == AS_IS]
    if not (stored.note == BASELINE).any():
        return
    if not trials:
        raise InputError(NEEDS_TRIALS)
    last = max(trials, store.state.search_effort.trials or 0) - 1
    short = {
        ArmKey(*arm)
        for arm, fits in stored.groupby(list(ArmKey._fields))
        if (fits.note == BASELINE).all() and fits.config.max() < last
    }
    store.drop_arms(short - {arm.key for arm in fitted})
