"""The field's terms, each in one line for a reader from outside it."""

from tabduel.metrics import Metric

FAMILIES = "Trees are models such as XGBoost and random forests; networks are neural networks."
CONSTANT_GUESS = "A constant guess ignores every column, and gives all rows the same answer."
METRICS = {
    "log_loss": "measures how far the predicted probabilities are from what happened, and "
    "punishes confident mistakes most; 0 is perfect",
    "accuracy": "is the share of rows that get the right label; 1 is perfect",
    "auc": "is the chance that a row of a class is ranked above a row outside it; "
    "0.5 is a coin toss and 1 is perfect",
    "brier": "is the mean squared error of the predicted probabilities; 0 is perfect",
    "rmse": "is the typical error in the target's own units, with large errors counting more; "
    "0 is perfect",
    "mae": "is the average error in the target's own units; 0 is perfect",
    "r2": "is the share of the target's variation that the model accounts for; 1 is perfect",
}
PROBES = {
    "rotation": "We mix the numeric columns into combinations that hold the same information. "
    "That harms a model that reads one column at a time.",
    "smoothing": "We blur each training target with those of similar rows. "
    "That harms a model that was using sharp, local detail.",
    "addition": "We add columns of pure noise. That harms a model that cannot ignore them.",
    "removal": "We remove the weakest columns. If that does no harm, they were not needed.",
}


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def meaning(metric: Metric) -> str:
    return f"{capitalised(metric.label)} {METRICS[metric.name]}."


def direction(metric: Metric) -> str:
    return f"{'higher' if metric.higher_is_better else 'lower'} is better"
