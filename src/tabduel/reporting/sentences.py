"""The verdict and the recommendation in plain words, shared by the page and the terminal."""

from tabduel.analysis.comparison import ALL, PRETRAINING_PAIR, Comparison
from tabduel.analysis.fairness import Handicap
from tabduel.analysis.other_families import Standing
from tabduel.analysis.verdict import FAMILIES, HANDFUL, Side, Verdict
from tabduel.reporting import decision_sentences
from tabduel.reporting.format import counted, duration, listed, number, percent
from tabduel.store.state import ENSEMBLE, Effort
from tabduel.tables.table import FOLDS, Split

HEADLINES = {
    "lead": "Choose {ahead}: they suit this table better",
    "small": "Choose either: {ahead} do lead, but the lead is small",
    "tie": "Choose either: trees and networks tie on this table",
    "undecided": "Choose {ahead} if you must choose now, but it is too close to call",
    "unfair": "Choose {ahead} only for now: {behind} have not had a fair chance",
    "few rows": "Check the target first: a handful of rows would decide the verdict",
    "no skill": "Use neither: no model beats a constant guess",
}
JUDGEMENTS = {
    "lead": "That is more than chance.",
    "small": "That is more than chance, but probably too little to matter.",
    "tie": "Any real gap is too small to matter.",
    "undecided": "A gap of that size may be chance.",
    "few rows": f"But {HANDFUL} rows hold most of the error, so no winner is named.",
    "no skill": "But a guess that ignores every column does as well or better.",
}
STANDINGS = {
    "ahead": ", which is more than chance",
    "behind": ", which is more than chance",
    "tie": ", too little to matter",
    "undecided": ", which may be chance",
}
HANDICAPS = {
    "truncated": "{} were stopped early by the time limit",
    "shortened": "{} had to train for less than their usual length",
    "unfinished": "some of the {} did not finish in the budget",
    "compute": "{} had much less compute",
    "trials": "{} had fewer trials",
}


def _case(result: Comparison) -> str | None:
    """A key of `HEADLINES`, or None without a result from both families."""
    verdict = result.verdict
    if verdict.difference is None or verdict.interval is None or verdict.margin is None:
        return None
    low, high = verdict.interval
    if verdict.rests_on_few_rows:
        return "few rows"
    if not verdict.fair:
        return "unfair"
    if result.recommendation.model is None:
        return "no skill"
    if low > 0 or high < 0:
        return "small" if abs(verdict.difference) <= verdict.margin else "lead"
    return verdict.outcome


def headline(result: Comparison) -> str:
    if (case := _case(result)) is None:
        absent = [family for family in FAMILIES if family not in result.verdict.sides]
        return f"No verdict: {listed(absent)} have no result"
    ahead, behind = result.verdict.order
    duel = HEADLINES[case].format(ahead=ahead, behind=behind)
    better = [name for name, each in result.other_families.items() if each.outcome == "ahead"]
    if better and case not in ("few rows", "no skill"):
        rest = duel[0].lower() + duel[1:]
        return f"{listed(better).capitalize()} models beat trees and networks. Without them, {rest}"
    return duel


def _best_score(result: Comparison) -> float:
    """Of a metric that is a loss."""
    scores = [side.score for side in result.verdict.sides.values()]
    return min(scores or [result.leaderboard[0].tuned])


def _amount(result: Comparison, gap: float) -> str:
    """A gap in the metric's units, and as a share of the best loss."""
    if result.metric.higher_is_better:
        return f"{number(100 * abs(gap), 2)} points"
    best = _best_score(result)
    return f"{number(abs(gap), 2)} ({percent(abs(gap) / best)})" if best else number(abs(gap), 2)


def _plain_amount(result: Comparison, gap: float) -> str:
    """What the side that trails by `gap` has, in words that need no feel for the metric."""
    label, best = result.metric.label, _best_score(result)
    if result.metric.higher_is_better:
        return f"{_amount(result, gap)} less {label}"
    return f"{percent(abs(gap) / best) if best else number(abs(gap), 2)} more error"


def _range(result: Comparison, low: float, high: float) -> str:
    if result.metric.higher_is_better:
        return f"{number(100 * low, 2)} to {number(100 * high, 2)} points"
    return f"{number(low, 2)} to {number(high, 2)}"


def scores(result: Comparison) -> str:
    verdict, label = result.verdict, result.metric.label
    if verdict.difference is None or verdict.interval is None:
        return "A verdict needs a model from each family that has finished every fold."
    ahead, behind = verdict.order
    low, high = verdict.interval
    low, high = (low, high) if ahead == "trees" else (-high, -low)
    return (
        f"On rows that they never saw, {ahead} score {number(verdict.sides[ahead].score)} "
        f"in {label} and {behind} {number(verdict.sides[behind].score)}: a lead of "
        f"{_amount(result, verdict.difference)}, with a 95% interval of "
        f"{_range(result, low, high)}."
    )


def _judgement(result: Comparison) -> list[str]:
    """What to make of the lead, if there is one."""
    handicap, case = result.verdict.handicap, _case(result)
    return [_unfairness(handicap)] if handicap else [JUDGEMENTS[case]] if case else []


def evidence(result: Comparison) -> str:
    return " ".join([scores(result), *_judgement(result)])


def gist(result: Comparison) -> str:
    """The evidence and the stakes, for a reader who wants no figure but the plainest."""
    verdict, cost = result.verdict, result.recommendation.largest_cost
    if verdict.difference is None:
        return scores(result)
    ahead, behind = verdict.order
    lead = f"{behind} had {_plain_amount(result, verdict.difference)} than {ahead}"
    standing = lead if verdict.difference else "trees and networks scored the same"
    said = [f"On rows that they never saw, {standing}.", *_judgement(result)]
    if cost and _case(result) in ("tie", "undecided"):
        said.append(f"At worst, choosing {ahead} means {_plain_amount(result, cost)}.")
    for family, other in result.other_families.items():
        own, amount = f"{family} models", _plain_amount(result, other.difference)
        first, second = (own, other.against) if other.difference >= 0 else (other.against, own)
        said.append(f"{second.capitalize()} had {amount} than {first}{STANDINGS[other.outcome]}.")
    return " ".join(said)


def _unfairness(handicap: Handicap) -> str:
    remedy = "a larger --fit-limit"
    if handicap.seconds:
        minutes, seconds = divmod(round(handicap.seconds), 60)
        remedy = f"--time {handicap.seconds:.0f}s" if seconds else f"--time {minutes}m"
    elif handicap.trials:
        remedy = f"--trials {handicap.trials} for all models"
    cause = HANDICAPS[handicap.cause].format(handicap.family)
    return f"But {cause}, so no winner is named. The same command with {remedy} should be fair."


def split_in_words(split: Split) -> str:
    folds = len(split.folds)
    if split.folds_are_units or folds == FOLDS:
        return split.description
    if folds < FOLDS:
        return f"{split.description} To suit the budget, {folds} of the folds were fitted."
    return f"{split.description} The rows were dealt again for more folds: {folds} in all."


def _competitors(family: str, side: Side) -> str:
    effort = f"{counted(side.trials, 'configuration')} in {duration(side.seconds)}"
    return f"{family.capitalize()} ({', '.join(side.models)}) tried {effort} of compute."


def contest(effort: Effort, verdict: Verdict) -> str:
    """Who competed, and at what budget."""
    given = [duration(effort.seconds)] if effort.seconds else []
    given += [f"{counted(effort.trials, 'trial')} per model"] if effort.trials else []
    budget = f"Budget: {listed(given)} on {counted(effort.workers, 'worker')}."
    sides = (_competitors(family, side) for family, side in verdict.sides.items())
    return " ".join([budget, *sides])


def _to_ship(result: Comparison) -> str:
    advice, (low, high) = result.recommendation, result.recommendation.ensemble_interval
    scores = (
        f"scores {number(result.ensembles[ALL].score)} in {result.metric.label}, where a constant "
        f"guess scores {number(result.constant[result.metric.name])}"
    )
    if advice.model is None:
        return f"None. The ensemble {scores}."
    if advice.model != ENSEMBLE:
        return f"Use {advice.model}, as predict and export do. It {scores}."
    standing = "no clear gain over"
    if low > 0 or high < 0:
        standing = (
            f"{_amount(result, advice.ensemble_gain)} {'better' if low > 0 else 'worse'} than"
        )
    return (
        f"Use the ensemble, a blend of the best models, as predict and export do. It {scores}. "
        f"That is {standing} {advice.best}, the best single model on validation rows."
    )


def _chance(share: float) -> str:
    """Never a certainty."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def _stakes(result: Comparison) -> str | None:
    advice, chances = result.recommendation, result.verdict.chances
    if not chances or advice.largest_cost is None or result.verdict.rests_on_few_rows:
        return None
    cost = "nothing"
    if advice.largest_cost:
        cost = f"at most {_amount(result, advice.largest_cost)} in {result.metric.label}"
    trees, networks, tie = (_chance(chances[each]) for each in (*FAMILIES, "tie"))
    odds = (
        f"{trees} that trees lead by enough to matter, {networks} that networks do, and {tie} "
        "for a tie"
    )
    opening = "Choosing" if result.verdict.fair else "At this budget, choosing"
    return f"{opening} {advice.family} costs {cost}. The chances are {odds}."


def _what_settles(result: Comparison) -> str | None:
    advice = result.recommendation
    if advice.settled_by == "time" and result.sample:
        return "More time may settle it, as it buys more rows: a larger --time and a new --out."
    if advice.settled_by == "time":
        return "More time may settle it. A larger --time extends this run."
    if advice.settled_by == "rows":
        rows = advice.rows_needed and float(f"{advice.rows_needed:.2g}")
        how_many = (
            f": about {counted(rows, 'row')} in all, if the gap stays as it is" if rows else ""
        )
        return f"More time is unlikely to settle it, but more rows would{how_many}."
    return None


def _latest_rows(result: Comparison) -> str | None:
    weights = result.recipe.weights()
    share = sum(weights.get(member, 0) for member in result.outdated)
    lacking = [f"{percent(share)} of the ensemble"] if share else []
    lacking += [each.model for each in result.outdated if each == result.recipe.best(each.model)]
    if not lacking:
        return None
    return (
        f"For want of a sound refit, predict has not learnt from them in {listed(lacking)}. "
        "A larger budget may mend that."
    )


def _pretraining(result: Comparison) -> str | None:
    gap = result.pretraining
    if gap is None:
        asked = PRETRAINING_PAIR[0] in set(result.fits.model)
        return "Not known: TabNet must finish both with and without it." if asked else None
    effect = {
        "first": f"It helped TabNet by {_amount(result, gap.difference)}",
        "second": f"It hurt TabNet by {_amount(result, gap.difference)}",
    }.get(gap.outcome, "There is no evidence that it helped TabNet")
    stopped = any(e.truncated for e in result.leaderboard if e.model in PRETRAINING_PAIR)
    cut = " The time budget stopped one of the two early." if stopped else ""
    return f"{effect}; the gain's 95% interval is {_range(result, *gap.interval)}.{cut}"


def _those_said(sentences: dict[str, str | None]) -> dict[str, str]:
    return {title: sentence for title, sentence in sentences.items() if sentence}


def on_the_model(result: Comparison) -> dict[str, str]:
    return _those_said(
        {
            "The model to ship": _to_ship(result),
            "The threshold": decision_sentences.threshold(result),
            "Prediction intervals": decision_sentences.intervals(result),
            "Weights": result.weight and f"Every fit and score weights rows by {result.weight!r}.",
            "The latest rows": _latest_rows(result),
            "Pretraining": _pretraining(result),
        }
    )


def _standing(result: Comparison, standing: Standing) -> str:
    side = "ahead of" if standing.difference >= 0 else "behind"
    return (
        f"They score {number(standing.score)}: {_amount(result, standing.difference)} {side} "
        f"{standing.against}{STANDINGS[standing.outcome]}. Their lead's 95% interval is "
        f"{_range(result, *standing.interval)}."
    )


def on_the_duel(result: Comparison) -> dict[str, str]:
    others = result.other_families.items()
    return {
        f"{name.capitalize()} models": _standing(result, each) for name, each in others
    } | _those_said(
        {
            "What is at stake": _stakes(result),
            "What would settle it": _what_settles(result),
            "In your costs": decision_sentences.duel_in_costs(result),
        }
    )


def recommendation(result: Comparison) -> dict[str, str]:
    """Sentences by their titles."""
    return on_the_model(result) | on_the_duel(result)
