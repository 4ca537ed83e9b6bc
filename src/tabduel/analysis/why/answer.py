"""From the probes' scores to what they say: what each change costs each model and family."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from tabduel.analysis.verdict import FAMILIES
from tabduel.analysis.why.probe_scores import Cell, Estimate, ProbeScores
from tabduel.store.state import ProbePlan

PROBES = ("rotation", "smoothing", "addition", "removal", "removed_only", "rotation_after_removal")
QUOTED_REMOVAL = 0.4  # the other probes are quoted at their last level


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
class Sample:
    used: int  # the training rows of a fit, at most
    rows: int  # of the table


@dataclass(frozen=True)
class Answer:
    probes: dict[str, Probe]
    families: dict[str, str]  # of each probed model
    speakers: dict[str, str]  # the model that speaks for each family
    plan: ProbePlan
    small: float  # a cost below this is not worth a claim
    retuned: bool = False
    outdated: bool = False  # the search has since found other champions, or gained tasks
    unfinished: list[str] = field(default_factory=list)  # the probes that lack some fits
    # For one table only.
    sample: Sample | None = None  # if a budget did not allow all the rows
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
    scores: ProbeScores, plan: ProbePlan, families: Mapping[str, str], small: float
) -> Answer:
    """`families` lists the probed models, best on validation rows first."""
    first = {family: model for model, family in reversed(list(families.items()))}
    speakers = {family: first[family] for family in FAMILIES if family in first}
    probes = {}
    for name in PROBES:
        tasks = plan.tasks.values()
        levels = sorted({level for task in tasks for level, _ in task.levels.get(name, [])})
        if levels:
            probes[name] = _probe(scores, name, levels, list(families), speakers)
        else:
            probes[name] = Probe(skipped=next(iter(tasks)).skipped[name])
    trees = [model for model in plan.models if families.get(model) == "trees"]
    due = dict.fromkeys(PROBES, plan.models) | {"removed_only": trees or plan.models}
    unfinished = [
        name
        for name, probe in probes.items()
        if not probe.skipped and any(None in probe.scores.get(each, [None]) for each in due[name])
    ]
    return Answer(probes, dict(families), speakers, plan, small, unfinished=unfinished)


def has_other_basis(plan: ProbePlan, models: Sequence[str]) -> bool:
    """`models` are a comparison's champions, or all of a benchmark's models, as they are now."""
    return set(plan.basis) != set(models)
