"""What limits a verdict, in plain words."""

import pandas as pd

from tabduel.analysis.comparison import Comparison
from tabduel.analysis.verdict import FAMILIES, Verdict
from tabduel.reporting.decision_sentences import poor_rule
from tabduel.reporting.format import counted, duration, listed
from tabduel.store.state import Effort

UNEVEN = 3  # times the other family's compute


def interruption(effort: Effort) -> list[str]:
    note = (
        f"This run stopped after {duration(effort.spent)}, before its end, so some models may be "
        "missing or under-tuned. The same command resumes it."
    )
    return [note] if effort.interrupted else []


def unevenness(budget: Effort, verdict: Verdict, fits: pd.DataFrame) -> list[str]:
    """As when a benchmark was extended for some of its models alone."""
    sides = verdict.sides
    if budget.interrupted or len(sides) < len(FAMILIES):
        return []
    tried = fits.groupby("family").config.nunique()
    fewer, more = sorted(sides, key=tried.__getitem__)
    if not budget.seconds and tried[fewer] < tried[more]:
        gap = f"{counted(tried[fewer], 'trial')} per model, and {more} up to {tried[more]}"
        return [f"The contest is uneven: {fewer} had at most {gap}."]
    less, more = sorted(sides, key=lambda family: sides[family].seconds)
    if budget.seconds and sides[more].seconds > UNEVEN * sides[less].seconds:
        return [f"The contest is uneven: {more} had over {UNEVEN} times the compute of {less}."]
    return []


def caveats(result: Comparison) -> list[str]:
    """Ways in which the budget, or a fault, limits the verdict or the model."""
    notes = interruption(result.budget)
    notes += [
        f"The {family} were stopped early by the time limit, so their score may understate them."
        for family, side in result.verdict.sides.items()
        if side.truncated and not result.verdict.handicap
    ]
    if result.sample:
        notes.append(
            f"To fit the budget, this run uses a sample of about {result.sample:,} of the "
            f"{result.task.own_rows:,} rows. "
            "To use more, give a larger --time and a new --out."
        )
    if (most := max(result.over_represented or [1])) > 1.1:
        notes.append(
            f"A rare class is {most:.1f} times as common in the sample as in the table. The scores "
            "and charts describe the sample; predict corrects its probabilities to the table."
        )
    if poor := poor_rule(result):
        notes.append(poor)
    if result.unsaveable:
        notes.append(
            f"{listed(result.unsaveable)} competed but could not be saved, so the ensemble, its "
            "score and predict do without; trials.csv gives the cause."
        )
    absent = result.fits[~result.fits.model.isin([entry.model for entry in result.leaderboard])]
    failed = set(absent.model[absent.status == "failed"])
    if failed:
        notes.append(f"{listed(sorted(failed))} failed and did not compete.")
    notes += [f"{model} did not compete, as {why}." for model, why in result.declined.items()]
    if result.unfinished:
        notes.append(
            f"{listed(result.unfinished)} did not finish in the budget and did not compete."
        )
    return notes
