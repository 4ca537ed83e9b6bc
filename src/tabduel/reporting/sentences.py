"""The verdict and the recommendation in plain words, shared by the page and the terminal."""

from tabduel.analysis.comparison import ALL, PRETRAINING_PAIR, Comparison
from tabduel.analysis.verdict import FAMILIES, Side, Verdict
from tabduel.reporting.format import counted, duration, listed, number, percent
from tabduel.store.state import Effort

HEADLINES = {
    "trees": "Trees suit this table better",
    "networks": "Neural networks suit this table better",
    "tie": "Trees and networks tie on this table",
    "undecided": "Too close to call between trees and networks",
}


def headline(result: Comparison) -> str:
    if result.verdict.difference is None:
        absent = [family for family in FAMILIES if family not in result.verdict.sides]
        return f"No verdict: {listed(absent)} have no result"
    return HEADLINES[result.verdict.outcome]


def _amount(result: Comparison, gap: float) -> str:
    """A gap in the metric's units, and as a share of the best loss."""
    metric = result.metric
    if metric.higher_is_better:
        return f"{number(100 * abs(gap), 2)} points"
    scores = [side.score for side in result.verdict.sides.values()]
    best = min(scores or [result.leaderboard[0].tuned])
    return f"{number(abs(gap), 2)} ({percent(abs(gap) / best)})" if best else number(abs(gap), 2)


def _range(result: Comparison, low: float, high: float) -> str:
    if result.metric.higher_is_better:
        return f"{number(100 * low, 2)} to {number(100 * high, 2)} points"
    return f"{number(low, 2)} to {number(high, 2)}"


def evidence(result: Comparison) -> str:
    verdict, label = result.verdict, result.metric.label
    if verdict.difference is None or verdict.interval is None or verdict.margin is None:
        return "A verdict needs a model from each family that has finished every fold."
    ahead, behind = FAMILIES if verdict.difference >= 0 else FAMILIES[::-1]
    low, high = verdict.interval
    low, high = (low, high) if ahead == "trees" else (-high, -low)
    scores = (
        f"On rows that they never saw, the best {ahead} score {number(verdict.sides[ahead].score)} "
        f"in {label} and the best {behind} {number(verdict.sides[behind].score)}: a lead of "
        f"{_amount(result, verdict.difference)}, with a 95% interval of "
        f"{_range(result, low, high)}."
    )
    if verdict.outcome == "tie":
        return f"{scores} All of that interval is too small to matter."
    if verdict.outcome == "undecided":
        return f"{scores} That interval includes zero, so the lead may be chance."
    return scores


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


def _largest_gap(result: Comparison) -> str | None:
    if result.verdict.interval is None:
        return None
    low, high = result.verdict.interval
    bounds = [
        f"{family} lead by at most {_amount(result, bound)}"
        for family, bound in zip(FAMILIES, (high, -low), strict=True)
        if bound > 0
    ]
    return f"{', or '.join(bounds).capitalize() or 'The two families score exactly alike'}."


def _one_model(result: Comparison) -> str:
    advice, entries = result.recommendation, {entry.model: entry for entry in result.leaderboard}
    fit = duration(entries[advice.model].fit_seconds)
    if advice.model == advice.best:
        return f"Use {advice.model}: no cheaper model is shown to match it. It fits in {fit}."
    worst = advice.shortfall[1]
    standing = f"at most {_amount(result, worst)} behind" if worst > 0 else "no worse than"
    return (
        f"Use {advice.model}: it is {standing} {advice.best}, the best on validation rows, and "
        f"fits in {fit} rather than {duration(entries[advice.best].fit_seconds)}."
    )


def _ensemble(result: Comparison) -> str:
    advice, (low, high) = result.recommendation, result.recommendation.ensemble_interval
    score = f"It scores {number(result.ensembles[ALL].score)}"
    if low > 0:
        gain = f"better than {advice.best} by {_amount(result, advice.ensemble_gain)}"
    elif high < 0:
        gain = f"worse than {advice.best} by {_amount(result, advice.ensemble_gain)}"
    else:
        gain = f"no clear gain over {advice.best}"
    return f"{score}, {gain}; the gain's 95% interval is {_range(result, low, high)}."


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


def _more_time(result: Comparison) -> str | None:
    outlooks = {
        "helps": "{} were still improving, so more time should help them.",
        "unknown": "{} had too few trials to show whether more time would help.",
        "flat": "{} have levelled off, so more time is unlikely to help them.",
    }
    by_family = result.recommendation.more_time
    sentences = [
        sentence.format(listed(families)).capitalize()
        for outlook, sentence in outlooks.items()
        if (families := [family for family, each in by_family.items() if each == outlook])
    ]
    return " ".join(sentences) or None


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


def recommendation(result: Comparison) -> dict[str, str]:
    """Sentences by their titles."""
    sentences = {
        "One model": _one_model(result),
        "The ensemble": _ensemble(result),
        "The latest rows": _latest_rows(result),
        "What is at stake": _largest_gap(result),
        "More time": _more_time(result),
        "Pretraining": _pretraining(result),
    }
    return {title: sentence for title, sentence in sentences.items() if sentence}
