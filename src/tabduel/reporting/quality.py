"""How good the model to ship is: beside a constant guess, and on rows unlike those tested on."""

from dataclasses import dataclass

from tabduel.analysis.comparison import Comparison
from tabduel.metrics import METRICS
from tabduel.reporting.format import number
from tabduel.tables.table import Consequence


@dataclass(frozen=True)
class Measure:
    """One everyday figure, for the model and for a constant guess."""

    title: str
    model: float
    guess: float
    is_share: bool = True

    def spelt(self, value: float) -> str:
        if not self.is_share:
            return number(value, 3)
        # Near the ends, whole percents would hide the difference or claim perfection.
        fine = abs(self.model - self.guess) < 0.02 or value > 0.98
        return f"{value:.{2 if 0.9995 <= value < 1 else int(fine)}%}"

    def length(self, value: float) -> float:
        """Of its bar, in percent."""
        longest = 1 if self.is_share else max(self.model, self.guess) or 1
        return round(100 * value / longest, 1)

    def __str__(self) -> str:
        model, guess = map(self.spelt, (self.model, self.guess))
        return f"{self.title}: {model}, against {guess} for a constant guess."


def _by_metric(result: Comparison, name: str, title: str) -> list[Measure]:
    model, guess = result.ensemble_metrics[name], result.constant[name]
    if model is None or guess is None:
        return []
    return [Measure(title, model, guess, is_share=METRICS[name].classification)]


def everyday_measures(result: Comparison) -> list[Measure]:
    schema, decision = result.task.table.schema, result.decision
    if not schema.classes:
        return _by_metric(result, "mae", f"Average error in {schema.target!r}")
    labels = _by_metric(result, "accuracy", "Rows that get the right label")
    if decision is None:
        return labels
    if cost := decision.cost_per_row:  # `predict` then aims at this, and not at accuracy
        alike = min(cost.everyone, cost.no_one)
        labels = [Measure("Cost of mistakes, per row", cost.ensemble, alike, is_share=False)]
    negative, positive = schema.classes
    if decision.positive_share > 0.5:  # no few rows could hold many of them
        title = f"How often a {positive!r} row ranks above a {negative!r} row"
        return labels + _by_metric(result, "auc", title)
    top = decision.gains[1]
    title = f"{positive!r} rows found in the {top.rows:.0%} that it ranks highest"
    return [*labels, Measure(title, top.positives, top.rows)]


def beside_headline(result: Comparison) -> list[Consequence]:
    """The audit's scores on new entities or later rows, where those are clearly worse."""
    measured = (finding.consequence for finding in result.task.table.findings)
    return [each for each in measured if each and each.beside_headline]


def expect_worse(consequence: Consequence) -> str:
    as_run, otherwise = (number(each, 3) for each in (consequence.as_run, consequence.otherwise))
    return (
        f"Expect worse {consequence.label}: there a quick model scores {otherwise} in "
        f"{METRICS[consequence.metric].label}, against {as_run} when tested as in this run."
    )
