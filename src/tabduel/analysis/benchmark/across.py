"""Models across tasks, as Shwartz-Ziv and Armon compare them. Losses are tasks × models."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from tabduel.papers import dataset_of
from tabduel.papers.shwartz_ziv.datasets import DATASETS, SUITE

NEAR_BEST = 0.01


def deterioration(losses: pd.DataFrame) -> pd.Series:
    """In percent, the geometric mean of a model's loss over each task's least that is not 0."""
    best = losses.min(axis=1)
    return 100 * np.expm1(np.log(losses[best > 0].div(best[best > 0], axis=0)).mean())


def deterioration_elsewhere(losses: pd.DataFrame) -> pd.Series:
    """The same, for each model on the tasks that its own paper did not use."""
    papers = {f"{SUITE}/{each.name}": each.own_paper for each in DATASETS.values()}
    own = losses.index.map(papers)
    return pd.Series({model: deterioration(losses[own != model])[model] for model in losses})


@dataclass(frozen=True)
class RankTest:
    """Friedman's test, then each pair's difference in mean rank with Holm's correction."""

    ranks: pd.Series  # best first
    statistic: float
    p_value: float
    critical_difference: float  # Nemenyi's, at 5%
    pairs: dict[tuple[str, str], float]  # corrected p-values, the better model first

    @classmethod
    def of(cls, losses: pd.DataFrame) -> Self:
        tasks, models = losses.shape
        by_task = losses.rank(axis=1)
        ranks, centre = by_task.mean().sort_values(kind="stable"), (models + 1) / 2
        spread = ((by_task - centre) ** 2).to_numpy().sum() / (models - 1)  # ties shrink it
        statistic = float(tasks**2 * ((ranks - centre) ** 2).sum() / spread) if spread else 0.0
        error = (models * (models + 1) / (6 * tasks)) ** 0.5
        raw = {
            (a, b): 2 * stats.norm.sf((ranks[b] - ranks[a]) / error)
            for a, b in combinations(ranks.index, 2)
        }
        order = sorted(raw, key=raw.__getitem__)
        holm = np.maximum.accumulate([(len(order) - n) * raw[pair] for n, pair in enumerate(order)])
        return cls(
            ranks,
            statistic,
            float(stats.chi2.sf(statistic, models - 1)),
            float(stats.studentized_range.ppf(0.95, models, np.inf) / 2**0.5 * error),
            dict(zip(order, holm.clip(max=1).tolist(), strict=True)),
        )


def tuning_cost(runs: pd.DataFrame) -> pd.DataFrame:
    """Per model, the median over tasks of the `iterations` and `seconds` that its search took, in
    the order that it ran, to come within 1% of its best validation loss."""
    runs = runs.sort_values("config")
    search = runs.groupby(["model", "task"])
    runs = runs.assign(iterations=search.cumcount() + 1, seconds=search.seconds.cumsum())
    near = runs[runs.validation_loss <= (1 + NEAR_BEST) * search.validation_loss.transform("min")]
    return (
        near.groupby(["model", "task"])[["iterations", "seconds"]].first().groupby("model").median()
    )


@dataclass(frozen=True)
class Across:
    datasets: int
    test: RankTest
    table: pd.DataFrame  # by model: rank, deterioration, elsewhere, iterations, seconds

    def clear_pairs(self) -> list[tuple[str, str]]:
        """Each (better, worse) that is significant at 5%, if the models differ at all."""
        return [pair for pair, p in self.test.pairs.items() if max(p, self.test.p_value) < 0.05]

    @classmethod
    def of(cls, runs: pd.DataFrame, contestants: pd.DataFrame) -> Self | None:
        """For the contestants that have every task. Tasks from one dataset count as one."""
        losses = contestants.pivot(index="task", columns="model", values="test_loss").dropna(axis=1)
        by_dataset = losses.rank(axis=1).groupby(dataset_of).mean()
        if min(by_dataset.shape) < 2:
            return None
        test = RankTest.of(by_dataset)
        table = test.ranks.to_frame("rank").assign(
            deterioration=deterioration(losses), elsewhere=deterioration_elsewhere(losses)
        )
        return cls(len(by_dataset), test, table.join(tuning_cost(runs)))
