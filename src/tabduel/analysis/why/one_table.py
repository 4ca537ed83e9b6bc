"""The probes on a comparison: which properties its table shows."""

from collections.abc import Sequence
from dataclasses import replace

from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import family_champions
from tabduel.analysis.why.answer import Answer, Sample, has_other_basis, measure
from tabduel.analysis.why.probe_scores import Cell, Estimate, OneTable
from tabduel.store.state import ProbePlan

_REMOVALS = {"removal", "removed_only"}
RESTS_ON = {  # a property is named only once these probes are whole
    "axes": {"rotation", "rotation_after_removal", *_REMOVALS},
    "irregular": {"smoothing"},
    "uninformative": _REMOVALS,
    "oblique": {"rotation", "rotation_after_removal", "smoothing", *_REMOVALS},
}
SMALL_SHARE = 0.05  # of a model's skill; a smaller cost is not worth a claim


def superseded(board: Scoreboard, plan: ProbePlan) -> list[str]:
    """The probed models for which an extended search has since chosen other configurations."""
    pinned = plan.first.items()
    return [
        model
        for model, params in pinned
        if model in board.models and params != board.champion_params(model)
    ]


def answer_for_table(board: Scoreboard, plan: ProbePlan) -> Answer:
    design, fits = plan.tasks[board.task.name], board.results.trials
    known = dict(zip(fits.model, fits.family, strict=True))
    ranked = [each.model for each in board.ranked(plan.models)] + plan.models
    # One family must not be retuned further than the other.
    trials = min((plan.trials[model] for model in plan.models), default=1)
    scores = OneTable(board, design, trials)
    answer = measure(scores, plan, {model: known[model] for model in ranked if model in known}, 0)
    answer = replace(
        answer,
        retuned=trials > 1 and bool(fits.config[fits.view != board.view].any()),
        outdated=bool(superseded(board, plan)) or has_other_basis(plan, family_champions(board)),
    )
    if design.most_rows or board.results.state.setup.sample:
        used = design.most_rows or max(len(fold.train) for fold in board.task.split.folds)
        answer = replace(answer, sample=Sample(used, board.task.own_rows))
    controls = [Cell("addition", 1, model) for model in answer.families]
    skills = [skill for cell in controls if (skill := scores.skill(cell))]
    if not skills:
        return answer
    skill = max(skills)
    loss = min(
        board.metric.loss(score) for cell in controls if (score := scores.score(cell)) is not None
    )
    margin = board.results.state.margin * loss
    answer = replace(answer, small=max(margin, SMALL_SHARE * skill.value / 2))
    if skill.value <= margin or skill.low <= 0:
        return replace(answer, skill="none" if skill.value <= margin else "unclear")
    level, dispensable = _dispensable(answer, design.rankings, SMALL_SHARE * skill.value)
    alone = [scores.skill(Cell("removed_only", level, model)) for model in answer.families]
    idle = [each.high < 2 * SMALL_SHARE * skill.value for each in alone if each]
    from_numbers = [scores.skill(Cell("smoothing", 0, model)) for model in answer.families]
    numbers_tell = any(each and each.value > skill.value / 2 for each in from_numbers)
    properties = _properties(answer, bool(dispensable and idle and all(idle)), numbers_tell)
    return replace(answer, skill="clear", properties=properties, dispensable=dispensable)


def _dispensable(
    answer: Answer, rankings: Sequence[Sequence[str]], most: float
) -> tuple[float, list[str]]:
    """The deepest removal that surely costs no model more than `most`, and the columns that
    every fold removes at it."""
    removal, deepest = answer.probes["removal"], 0.0
    for position, level in enumerate(removal.levels):
        costs = [row[position] for row in removal.costs.values()]
        if not costs or not all(
            cost and cost.value <= answer.small and cost.high <= most for cost in costs
        ):
            break
        deepest = level
    count = int(deepest * len(rankings[0]) + 1e-9)
    weakest = [set(ranking[len(ranking) - count :]) for ranking in rankings]
    return deepest, [name for name in rankings[0] if all(name in each for each in weakest)]


def _properties(answer: Answer, uninformative: bool, numbers_tell: bool) -> list[str]:
    rotation, after_removal = answer.probes["rotation"], answer.probes["rotation_after_removal"]
    # Rotation also stirs uninformative columns into the others, which is not a matter of axes.
    telling = (
        [rotation, after_removal] if uninformative and not after_removal.skipped else [rotation]
    )
    for_trees = [probe.family_costs.get("trees") for probe in telling]
    axes = all(map(answer.matters, for_trees))
    lead, cost = rotation.leads[0] if rotation.leads else None, for_trees[-1]
    behind = lead and Estimate(-lead.value, lead.reach)
    oblique = (
        not axes and behind and cost and answer.matters(behind) and cost.value < behind.value / 2
    )
    found = {
        "axes": axes,
        "irregular": answer.harder_hit("smoothing") == "trees",
        "uninformative": uninformative,
        "oblique": oblique and numbers_tell,  # rotating columns of noise shows nothing
    }
    return [
        name
        for name, shows in found.items()
        if shows and not RESTS_ON[name].intersection(answer.unfinished)
    ]
