"""From the probes' scores to what they say: what each change costs, and which properties show."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from tabduel.analysis.gap import DEFAULT_MARGIN
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import FAMILIES, family_champions
from tabduel.analysis.why.probe_scores import Cell, Estimate, OneTable, ProbeScores

PROBES = ("rotation", "smoothing", "addition", "removal", "removed_only", "rotation_after_removal")
_REMOVALS = {"removal", "removed_only"}
RESTS_ON = {  # a property is named only once these probes are whole
    "axes": {"rotation", "rotation_after_removal", *_REMOVALS},
    "irregular": {"smoothing"},
    "uninformative": _REMOVALS,
    "oblique": {"rotation", "rotation_after_removal", "smoothing", *_REMOVALS},
}
QUOTED_REMOVAL = 0.4  # the other probes are quoted at their last level
SMALL_SHARE = 0.05  # of a model's skill; a smaller cost is not worth a claim


@dataclass(frozen=True)
class Probe:
    levels: list[float] = field(default_factory=list)
    scores: dict[str, list[float | None]] = field(default_factory=dict)  # by model, per level
    costs: dict[str, list[Estimate | None]] = field(default_factory=dict)  # against the control
    quoted: float | None = None  # the level that the sentences speak of
    family_costs: dict[str, Estimate] = field(default_factory=dict)  # at that level
    extra_for_trees: Estimate | None = None  # the trees' cost less the networks'
    leads: list[Estimate | None] = field(default_factory=list)  # of trees over networks, per level
    skipped: str | None = None  # why it does not apply


@dataclass(frozen=True)
class Answer:
    probes: dict[str, Probe]
    families: dict[str, str]  # of each probed model
    speakers: dict[str, str]  # the model that speaks for each family
    plan: Mapping[str, Any]
    small: float  # a cost below this is not worth a claim
    retuned: bool = False
    outdated: bool = False  # the search has since found other champions, or gained tasks
    unfinished: list[str] = field(default_factory=list)  # the probes that lack some fits
    # For one table only.
    skill: str | None = None  # "clear", "unclear" or "none", against a constant guess
    properties: list[str] = field(default_factory=list)  # axes, irregular, uninformative, oblique
    dispensable: list[str] = field(default_factory=list)  # columns that can go at no real cost
    # For many tasks only: normalised scores by probe, level and model.
    normalised: pd.DataFrame | None = None

    def matters(self, cost: Estimate | None) -> bool:
        return cost is not None and cost.low > 0 and cost.value > self.small

    def harder_hit(self, probe: str) -> str | None:
        """The family that a probe clearly costs more than it does the other."""
        extra, costs = self.probes[probe].extra_for_trees, self.probes[probe].family_costs
        for family, sign in zip(FAMILIES, (1, -1), strict=True):
            if (
                extra
                and self.matters(Estimate(sign * extra.value, extra.reach))
                and costs[family].value > 0
            ):
                return family
        return None


def _probe(
    scores: ProbeScores,
    name: str,
    levels: list[float],
    models: Sequence[str],
    speakers: Mapping[str, str],
) -> Probe:
    def cost(model: str, level: float, sign: int = 1) -> list[tuple[float, Cell]]:
        control = (
            Cell("removal", 0, model) if name == "removed_only" else Cell(name, levels[0], model)
        )
        return [(sign, Cell(name, level, model)), (-sign, control)]

    table = {
        model: [scores.score(Cell(name, level, model)) for level in levels] for model in models
    }
    table = {model: row for model, row in table.items() if any(each is not None for each in row)}
    quoted = levels[-1]
    if name == "removal":  # of two columns, 40% is none
        same = all(row[levels.index(QUOTED_REMOVAL)] == row[0] for row in table.values())
        quoted = levels[levels.index(QUOTED_REMOVAL) + same]
    by_family = {family: scores.contrast(cost(model, quoted)) for family, model in speakers.items()}
    probe = Probe(
        levels=levels,
        scores=table,
        costs={model: [scores.contrast(cost(model, level)) for level in levels] for model in table},
        quoted=quoted,
        family_costs={family: each for family, each in by_family.items() if each},
    )
    if len(speakers) < len(FAMILIES):
        return probe
    trees, networks = (speakers[family] for family in FAMILIES)
    leads = [
        scores.contrast([(1, Cell(name, at, networks)), (-1, Cell(name, at, trees))])
        for at in levels
    ]
    extra = scores.contrast([*cost(trees, quoted), *cost(networks, quoted, -1)])
    return replace(probe, extra_for_trees=extra, leads=leads)


def measure(
    scores: ProbeScores, plan: Mapping[str, Any], families: Mapping[str, str], small: float
) -> Answer:
    """`families` lists the probed models, best on validation rows first."""
    first = {family: model for model, family in reversed(list(families.items()))}
    speakers = {family: first[family] for family in FAMILIES if family in first}
    probes = {}
    for name in PROBES:
        tasks = plan["tasks"].values()
        levels = sorted({level for task in tasks for level, _ in task["probes"].get(name, [])})
        if levels:
            probes[name] = _probe(scores, name, levels, list(families), speakers)
        else:
            probes[name] = Probe(skipped=next(iter(tasks))["skipped"][name])
    trees = [model for model in plan["models"] if families.get(model) == "trees"]
    due = dict.fromkeys(PROBES, plan["models"]) | {"removed_only": trees or plan["models"]}
    unfinished = [
        name
        for name, probe in probes.items()
        if not probe.skipped and any(None in probe.scores.get(each, [None]) for each in due[name])
    ]
    return Answer(probes, dict(families), speakers, plan, small, unfinished=unfinished)


def has_other_basis(plan: Mapping[str, Any], models: Sequence[str]) -> bool:
    """`models` are a comparison's champions, or all of a benchmark's models, as they are now."""
    return set(plan.get("basis", models)) != set(models)


def superseded(board: Scoreboard, plan: Mapping[str, Any]) -> list[str]:
    """The probed models for which an extended search has since chosen other configurations."""
    pinned = plan["first"].items()
    return [
        model
        for model, params in pinned
        if model in board.models and params != board.champion_params(model)
    ]


def answer_for_table(board: Scoreboard, plan: Mapping[str, Any]) -> Answer:
    stored, fits = plan["tasks"][board.task.name], board.store.fits()
    known = dict(zip(fits.model, fits.family, strict=True))
    ranked = [each.model for each in board.ranked(plan["models"])] + plan["models"]
    # One family must not be retuned further than the other.
    trials = min(plan.get("trials", {}).get(model, math.inf) for model in plan["models"] or [""])
    scores = OneTable(board, stored, trials)
    answer = measure(scores, plan, {model: known[model] for model in ranked if model in known}, 0)
    answer = replace(
        answer,
        retuned=trials > 1 and bool(fits.config[fits.view != board.view].any()),
        outdated=bool(superseded(board, plan)) or has_other_basis(plan, family_champions(board)),
    )
    controls = [Cell("addition", 1, model) for model in answer.families]
    skills = [skill for cell in controls if (skill := scores.skill(cell))]
    if not skills:
        return answer
    skill = max(skills)
    loss = min(
        board.metric.loss(score) for cell in controls if (score := scores.score(cell)) is not None
    )
    margin = board.store.note("margin", DEFAULT_MARGIN) * loss
    answer = replace(answer, small=max(margin, SMALL_SHARE * skill.value / 2))
    if skill.value <= margin or skill.low <= 0:
        return replace(answer, skill="none" if skill.value <= margin else "unclear")
    level, dispensable = _dispensable(
        answer, stored["setup"]["rankings"], SMALL_SHARE * skill.value
    )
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
