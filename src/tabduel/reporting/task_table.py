"""A benchmark's test scores by task and model, for the page, for CSV and for LaTeX."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from tabduel.analysis.benchmark.result import Benchmark

DECIMALS = 3
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after `\\`, these are its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "²": "$^2$",
    }
)


@dataclass(frozen=True)
class TaskTable:
    """Each frame is tasks × models, with NaN where there is no such figure."""

    scores: pd.DataFrame
    errors: pd.DataFrame  # standard errors, over a task's splits
    best: pd.DataFrame  # whether no ranked model has a lower loss on the task
    metrics: pd.Series  # each task's, by its label

    @classmethod
    def of(cls, result: Benchmark, runs: pd.DataFrame) -> Self:
        """`runs` has at most one row for a task and a model."""
        tasks = pd.Index([task.name for task in result.tasks], name="task")
        order = [*(entry.model for entry in result.leaderboard), *runs.model]
        models = [model for model in dict.fromkeys(order) if model in set(runs.model)]
        scores, errors, losses = (
            runs.pivot(index="task", columns="model", values=each)
            .reindex(index=tasks, columns=models)
            .astype(float)
            for each in ("test", "error", "test_loss")
        )
        least = result.ranked.groupby("task").test_loss.min().reindex(tasks)
        labels = [result.paper.scoring.metric(task).label for task in result.tasks]
        return cls(scores, errors, losses.eq(least, axis=0), pd.Series(labels, tasks))

    def to_frame(self) -> pd.DataFrame:
        parts = [self.metrics.rename("metric"), self.scores, self.errors.add_suffix(" error")]
        return pd.concat(parts, axis=1).reset_index()

    def to_latex(self) -> str:
        """A `tabular` that needs the package booktabs."""

        def line(*cells: str) -> str:
            return " & ".join(cells) + r" \\"

        rows = [
            line(_escaped(task), _escaped(metric), *(self._cell(task, m) for m in self.scores))
            for task, metric in self.metrics.items()
        ]
        lines = [
            rf"\begin{{tabular}}{{ll{'r' * self.scores.shape[1]}}}",
            r"\toprule",
            line("Task", "Metric", *map(_escaped, self.scores)),
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        return "\n".join(lines) + "\n"

    def _cell(self, task: str, model: str) -> str:
        score, error = self.scores.at[task, model], self.errors.at[task, model]
        if pd.isna(score):
            return "--"
        text = f"{score:z.{DECIMALS}f}"
        text = rf"\mathbf{{{text}}}" if self.best.at[task, model] else text
        return rf"${text} \pm {error:.{DECIMALS}f}$" if error > 0 else f"${text}$"


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
