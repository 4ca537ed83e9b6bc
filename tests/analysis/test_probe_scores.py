import pandas as pd

from tabduel.analysis.why.probe_scores import Cell, ManyTasks
from tabduel.store.state import ProbeDesign, ProbePlan


def test_a_level_that_was_searched_further_gains_nothing_by_it():
    """Configuration n scores the same at both levels, and later ones score better."""
    design = ProbeDesign([], None, False, {"addition": [(1, "cheap"), (2, "dear")]}, {})
    plan = ProbePlan({"s/a": design}, ["m"])
    rows = [
        (view, config) for view, depth in (("cheap", 8), ("dear", 3)) for config in range(depth)
    ]
    runs = pd.DataFrame(rows, columns=["view", "config"]).assign(task="s/a", model="m", random=True)
    runs = runs.assign(test=runs.config / 10, validation_loss=-runs.config, seconds=1.0)
    scores = ManyTasks(runs.assign(truncated=(runs.view == "dear") & (runs.config == 2)), plan)
    assert [scores.score(Cell("addition", level, "m")) for level in (1, 2)] == [0.1, 0.1]
