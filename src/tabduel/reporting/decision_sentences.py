"""Thresholds, costs and prediction intervals in plain words."""

from tabduel.analysis.comparison import Comparison
from tabduel.analysis.decision import CostPerRow
from tabduel.analysis.verdict import ahead_first
from tabduel.reporting.format import counted, listed, number, percent

QUOTED_DECILES = (0, 2, 4)


def cheaper_alike(result: Comparison, cost: CostPerRow) -> tuple[str, float]:
    """The label that costs less when every row gets it, and that cost."""
    negative, positive = map(repr, result.task.table.schema.classes)
    return (positive, cost.everyone) if cost.everyone <= cost.no_one else (negative, cost.no_one)


def _interval(low: float, high: float) -> str:
    chance = "" if low > 0 or high < 0 else ", so that may be chance"
    return f"with a 95% interval of {number(low, 2)} to {number(high, 2)}{chance}"


def threshold(result: Comparison) -> str | None:
    decision = result.decision
    if not (decision and decision.costs and (cost := decision.cost_per_row)):
        return None
    (label, alike), saving = cheaper_alike(result, cost), cost.saving
    likelier = f" Taking the likelier class would cost {number(cost.likelier, 3)}."
    return (
        f"As a false alarm costs {decision.costs.false_alarm:,g} and a miss "
        f"{decision.costs.miss:,g}, predict says {result.task.table.schema.classes[1]!r} from a "
        f"probability of {percent(decision.threshold)}. Its mistakes then cost "
        f"{number(cost.ensemble, 3)} a row, where saying {label} for every row costs "
        f"{number(alike, 3)}: a saving of {number(saving.difference, 2)}, "
        f"{_interval(*saving.interval)}.{likelier * decision.likelier_is_poor}"
    )


def duel_in_costs(result: Comparison) -> str | None:
    cost = result.decision and result.decision.cost_per_row
    if not (cost and (gap := cost.trees_lead)):
        return None
    (ahead, behind), lead = ahead_first(gap.difference), abs(gap.difference)
    opening = "The" if result.verdict.fair else "At this budget, the"
    return (
        f"{opening} mistakes of {ahead} cost {number(cost.families[ahead], 3)} a row and those of "
        f"{behind} {number(cost.families[behind], 3)}: a saving of {number(lead, 2)}, "
        f"{_interval(lead - gap.reach, lead + gap.reach)}."
    )


def poor_rule(result: Comparison) -> str | None:
    decision = result.decision
    if not decision or decision.costs or not decision.likelier_is_poor:
        return None
    rarer = result.task.table.schema.classes[decision.positive_share <= 0.5]
    return (
        f"The likelier class, which predict gives, is a poor rule here: it finds only "
        f"{decision.likelier_finds:.0%} of the {rarer!r} rows. Act on the probabilities, or give "
        "what a false alarm and a miss cost you with --costs to get a better threshold."
    )


def gains(result: Comparison) -> str | None:
    if not result.decision:
        return None
    quoted = [result.decision.gains[position] for position in QUOTED_DECILES]
    return (
        f"The {listed(f'{each.rows:.0%}' for each in quoted)} of rows that it ranks highest hold "
        f"{listed(f'{each.positives:.0%}' for each in quoted)} of all "
        f"{result.task.table.schema.classes[1]!r} rows."
    )


def intervals(result: Comparison) -> str | None:
    if (coverage := result.coverage) is None:
        return None
    narrow, wide = (number(each, 2) for each in coverage.width_range)
    return (
        f"With --interval {coverage.level:g}, predict gives each row a range. Such ranges held "
        f"the true value in {coverage.covered:.1%} of {counted(coverage.rows, 'test row')}. They "
        f"are typically {number(coverage.width, 2)} wide, and most are {narrow} to {wide}."
    )
