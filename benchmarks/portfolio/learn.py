"""Learn the portfolio from a run of `measure.py`, and judge it on datasets left out of learning.

python benchmarks/portfolio/learn.py RUN src/tabduel/study/portfolio.json
"""

import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from candidates import CANDIDATES
from scipy.stats import gmean
from trials import EVERY, FAMILY, complete_tables

from tabduel.analysis.verdict import FAMILIES
from tabduel.models.registry import GROUPS
from tabduel.store.store import Store
from tabduel.study.portfolio import SIZES, size_name
from tabduel.study.sample_size import TRAINING_SHARE

SOFTENING = 0.05  # regret counts in full up to about this, and then only by its logarithm
# The regret that a default must save to be worth twice the time. A huge table is sampled to fit
# the budget, so there twice the time costs half the rows.
DOUBLING = {"small": 0.004, "large": 0.004, "huge": 0.02}
LEARNT_ON = {"small": "small", "large": "large", "huge": "large"}
LEAST_GAIN = 0.0001
MOST_PER_MODEL = 5
PARTS = 4  # each is left out in turn
BUDGETS = (0.5, 1, 2)  # per family, in units of the time of its compact defaults
SHUFFLES = 10
USUAL = [each for each in EVERY if each.model in GROUPS["default"]]


def regret(tables, kind, candidates):
    """The mean share by which their champion, or ensemble, is behind that of all candidates."""
    behind = [getattr(each, kind)(frozenset(candidates)) / each.reference - 1 for each in tables]
    return SOFTENING * np.arcsinh(np.array(behind) / SOFTENING).mean()


def of_family(candidates, family):
    return [each for each in candidates if FAMILY[each.model] == family]


def learn(size, tables, pool, order=()):
    """Each model's default, then whatever gains most per second, with the families taking turns."""
    seconds = {each: gmean([table.seconds[each] for table in tables]) for each in EVERY}

    def worth(candidate):
        return regret(tables, "champion", [candidate]) + DOUBLING[size] * np.log2(
            seconds[candidate]
        )

    def joint_regret(candidates, family):  # the verdict needs a champion, and predict an ensemble
        champion = regret(tables, "champion", of_family(candidates, family))
        return (champion + regret(tables, "ensemble", candidates)) / 2

    order = list(order) or [min(of_family(pool, family), key=worth) for family in FAMILIES]
    growing = list(FAMILIES)
    while growing:
        family = min(growing, key=lambda name: sum(map(seconds.get, of_family(order, name))))
        counts, now = Counter(each.model for each in order), joint_regret(order, family)
        waiting = [each for each in of_family(pool, family) if not counts[each.model]]
        others = (c for c in of_family(pool, family) if counts[c.model] < MOST_PER_MODEL)
        options = waiting or [each for each in others if each not in order]
        gains = {each: now - joint_regret([*order, each], family) for each in options}
        if waiting:  # every model must compete, even if it adds nothing
            order.append(
                max(waiting, key=lambda c: gains[c] - DOUBLING[size] * np.log2(seconds[c]))
            )
        elif useful := [each for each in options if gains[each] > LEAST_GAIN]:
            order.append(max(useful, key=lambda each: gains[each] / seconds[each]))
        else:
            growing.remove(family)
    return order


def within(table, order, budget):
    """What each family would run: in order, all that fits, and at least its first."""
    ran = []
    for family in FAMILIES:
        defaults = [each for each in of_family(USUAL, family) if each.config == 0]
        left = budget * sum(map(table.seconds.get, defaults))
        for turn, each in enumerate(of_family(order, family)):
            if not turn or table.seconds[each] <= left:
                ran.append(each)
                left -= table.seconds[each]
    return ran


def losses(table, order, budget):
    ran = within(table, order, budget)
    champions = {name: table.champion(frozenset(of_family(ran, name))) for name in FAMILIES}
    return pd.Series(champions | {"ensemble": table.ensemble(frozenset(ran))})


def judge(table, order):
    """Its losses over those of the defaults, cheapest first, then the other candidates shuffled."""
    random = np.random.default_rng(0)
    defaults = sorted((each for each in USUAL if each.config == 0), key=table.seconds.get)
    others = [each for each in USUAL if each.config]
    plain = [
        [*defaults, *(others[n] for n in random.permutation(len(others)))] for _ in range(SHUFFLES)
    ]
    for budget in BUDGETS:
        baseline = sum(losses(table, each, budget) for each in plain) / SHUFFLES
        yield {"budget": budget, **losses(table, order, budget) / baseline}


if __name__ == "__main__":
    with Store(sys.argv[1]) as store:
        everything = complete_tables(store)
    portfolio = {}
    for size in SIZES:
        tables = [
            each for each in everything if size_name(each.rows / TRAINING_SHARE) == LEARNT_ON[size]
        ]
        datasets = sorted({each.dataset for each in tables})
        ratios = []
        for part in range(PARTS):
            left_out = datasets[part::PARTS]
            order = learn(size, [each for each in tables if each.dataset not in left_out], USUAL)
            ratios += [r for each in tables if each.dataset in left_out for r in judge(each, order)]
        print(f"{size}: {len(tables)} tables; test loss on those left out, over the baseline's")
        print(pd.DataFrame(ratios).groupby("budget").agg([gmean, "median"]).round(3))
        # The default line-up must do well by itself, so other models only add to its order.
        order = learn(
            size, tables, [c for c in EVERY if c not in USUAL], learn(size, tables, USUAL)
        )
        print(*order)
        portfolio[size] = [[model, CANDIDATES[model][config]] for model, config in order]
    lists = (
        f'  "{size}": [\n' + ",\n".join(f"    {json.dumps(entry)}" for entry in entries) + "\n  ]"
        for size, entries in portfolio.items()
    )
    Path(sys.argv[2]).write_text("{\n" + ",\n".join(lists) + "\n}\n")
