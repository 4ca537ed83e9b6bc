"""The answer of `why` in plain words, shared by the page and the terminal."""

import shlex
from dataclasses import asdict
from typing import Any

from tabduel.analysis.why.answer import Answer
from tabduel.analysis.why.probe_scores import Estimate
from tabduel.metrics import Metric
from tabduel.reporting.format import listed, number

TITLES = {
    "rotation": "Does each column matter by itself?",
    "smoothing": "Does the target change in sharp steps?",
    "addition": "Do useless columns hurt?",
    "removal": "Are some columns useless?",
}
CHANGES = {
    "rotation": "Mixing the numeric columns",
    "smoothing": "Blurring the training targets",
    "addition": "Doubling the columns with noise",
    "removal": "Removing the weakest {:.0%} of the columns",
}
PROPERTIES = {
    "axes": "the target follows individual columns, which suits trees",
    "irregular": "the target changes sharply, and trees capture more of its detail",
    "uninformative": "some columns carry no information",
    "oblique": "the target follows combinations of columns, which suits networks",
}
RELIANCE = {
    "rotation": "{} rest more on individual columns",
    "smoothing": "{} make more use of fine detail in the target",
    "addition": "{} are more easily misled by useless columns",
}
WITHOUT_SKILL = {
    None: "The probes have no result yet; run why again with a larger budget.",
    "none": "No probed model beats a constant guess on this metric: there is nothing to explain.",
    "unclear": "There are too few rows or folds for the probes to tell anything.",
}
DESPITE = {
    "networks": " Networks lead all the same, so they cope with that here.",
    "tie": " Networks tie all the same, so they cope with that here.",
    "undecided": " Even so, trees have no clear lead.",
}
UNFINISHED = (
    "The answer is incomplete, as fits are missing from {}. Run why again with a larger budget; "
    "trials.csv lists any that failed."
)
CAUTION = "These probes show what the models are sensitive to; they do not prove a cause."


def _amount(cost: Estimate, metric: Metric | None) -> str:
    """A benchmark has no one metric: its scores are accuracy and R²."""
    unit = 100 if metric is None or metric.higher_is_better else 1
    spelt = number(unit * max(abs(cost.value), cost.reach), 2)
    decimals = len(spelt.partition(".")[2]) if "e" not in spelt else 9
    return f"{unit * cost.value:z,.{decimals}f} ± {unit * cost.reach:,.{decimals}f}".replace(
        "-", "−"
    )


def _conclusion(answer: Answer, name: str) -> str:
    probe, hit = answer.probes[name], answer.harder_hit(name)
    hurt = [family for family, cost in probe.family_costs.items() if answer.matters(cost)]
    if name == "removal" and hurt:
        spare = ", though the very weakest can go" if answer.dispensable else ""
        return f"some of these carry information{spare}"
    if name == "removal" or not hit:
        if not hurt:
            return "no evidence of a cost that matters"
        alike = ", with no evidence that one family loses more" if probe.extra_for_trees else ""
        return f"a real cost to {listed(hurt)}{alike}"
    before, after = probe.leads[0], probe.leads[probe.levels.index(probe.quoted or 0)]
    reverses = before and after and before.value * after.value < 0
    return RELIANCE[name].format(hit) + (", and the ranking reverses" if reverses else "")


def probe_sentence(answer: Answer, name: str, metric: Metric | None) -> str:
    probe = answer.probes[name]
    if probe.skipped:
        return f"This probe does not apply: {probe.skipped}."
    if not probe.family_costs:
        return "No estimate: it needs all its fits, and in a benchmark at least two datasets."
    unit = " points" if metric is None or metric.higher_is_better else f" in {metric.label}"
    first, *others = (
        f"{family} {_amount(cost, metric)}" for family, cost in probe.family_costs.items()
    )
    conclusion = _conclusion(answer, name) if answer.skill in ("clear", None) else "no evidence"
    change = CHANGES[name].format(probe.quoted)
    return f"{change} costs {listed([first + unit, *others])}: {conclusion}."


def headline(answer: Answer, outcome: str) -> str:
    """`outcome` is the verdict's."""
    if answer.normalised is not None:
        hits = [(answer.harder_hit(name), name) for name in RELIANCE]
        found = [RELIANCE[name].format(family) for family, name in hits if family]
    elif answer.skill == "clear":
        found = [PROPERTIES[name] for name in answer.properties]
    else:
        return WITHOUT_SKILL[answer.skill]
    if answer.unfinished:
        named = f"So far, {'; '.join(found)}. " if found else ""
        return named + UNFINISHED.format(listed(answer.unfinished))
    sentence = "; ".join(found) or "the probes find no evidence of what sets the families apart"
    sentence = f"{sentence[0].upper()}{sentence[1:]}."
    if answer.normalised is not None or len(answer.speakers) < 2:
        return sentence
    if {"axes", "irregular"} & set(answer.properties):
        return sentence + DESPITE.get(outcome, "")
    return f"{sentence} That fits a tie." if not found and outcome == "tie" else sentence


def sample_note(answer: Answer) -> str | None:
    """It belongs beside the headline, as what suits a sample may not suit the whole table."""
    if answer.sample is None:
        return None
    return (
        f"This holds for a sample: to fit the budget, each fit learnt from {answer.sample.used:,} "
        f"of the table's {answer.sample.rows:,} rows. More rows may change the answer."
    )


def advice(answer: Answer) -> list[str]:
    tips = []
    if answer.dispensable:
        why = (
            "carry no information"
            if "uninformative" in answer.properties
            else "add little to the others"
        )
        option = f"--drop {shlex.quote(','.join(answer.dispensable))}"
        tips.append(f"Try without the weakest columns, which {why}: {option}")
    if {"axes", "irregular"} & set(answer.properties):
        tips.append(
            "Keep the columns as they are, without PCA or other mixing, and use a network only "
            "with numeric embeddings, as mlp, resnet and tabm have by default."
        )
    if "oblique" in answer.properties:
        tips.append("If you need trees, give them sums or ratios of the strongest columns.")
    if answer.skill == "clear" and answer.harder_hit("addition") == "networks":
        tips.append("Select columns before you train a network on a wider version of this table.")
    return tips


def method(answer: Answer) -> str:
    if answer.retuned:
        notes = ["Models were retuned at each level."]
    elif answer.normalised is not None:
        notes = ["Models ran at their defaults."]
    else:
        notes = ["Models were refitted with their tuned hyperparameters, and not retuned."]
    notes += [f"Figures for {family} are {model}'s." for family, model in answer.speakers.items()]
    if answer.normalised is not None and len(answer.normalised):
        fewest, tasks = answer.normalised.tasks.min(), len(answer.plan.tasks)
        if fewest < tasks:
            notes.append(f"Some probes rest on only {fewest} of the {tasks} tasks.")
    if answer.outdated:
        notes.append("The run has since been extended: run why again to bring this up to date.")
    return " ".join([*notes, "± gives 95% intervals.", CAUTION])


def summary(answer: Answer | None, metric: Metric | None, outcome: str) -> dict[str, Any]:
    if answer is None:
        return {}
    texts = {name: probe_sentence(answer, name, metric) for name in TITLES}
    return {
        "probes": {name: asdict(probe) for name, probe in answer.probes.items()},
        "why": {
            "text": " ".join(filter(None, [headline(answer, outcome), sample_note(answer)])),
            "sample": answer.sample and asdict(answer.sample),
            "sentences": texts,
            "properties": answer.properties,
            "unfinished": answer.unfinished,
            "dispensable_columns": answer.dispensable,
            "advice": advice(answer),
            "method": method(answer),
        },
    }
