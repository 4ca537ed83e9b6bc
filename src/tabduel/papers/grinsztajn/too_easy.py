"""The last curation rule: a table is too easy if a line or one tree nearly matches the best."""

from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, tree

from tabduel.metrics import METRICS
from tabduel.models import scaling
from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Encoder, Encoding
from tabduel.models.predictor import Predictor
from tabduel.models.registry import get_model
from tabduel.papers.grinsztajn.curation import Curation
from tabduel.tables.schema import Role

MOST_TRAINING, MOST_TEST = 10_000, 30_000
LEAST_GAIN = 0.05
ONE_HOT, CODES = Encoding("standard", one_hot=True), Encoding("standard")


def _predict(
    name: str, work: Curation, train: np.ndarray, test: np.ndarray, seed: int
) -> np.ndarray:
    classify, target = work.classification, work.target.to_numpy()[train]
    roles = {c: Role.CATEGORICAL if c in work.categorical else Role.NUMERIC for c in work.features}
    encoding = ONE_HOT if name in ("linear", "tree") else CODES
    encoder = Encoder.fit(work.features.iloc[train], roles, encoding)
    seen, new = (encoder.transform(work.features.iloc[rows]) for rows in (train, test))
    if name == "resnet":
        model, rows = get_model(name), Rows(seen, target)
        default = model.space("paper").default
        predictor = Predictor.prepare(model, default, encoder, rows, 2 * classify, seed)
        predictor.fit(rows, None, Deadline())
        return predictor.predict_encoded(new)

    kind = "Classifier" if classify else "Regressor"
    estimator: Any
    if name == "tree":
        estimator = getattr(tree, f"DecisionTree{kind}")(random_state=seed)
    elif name == "boosting":
        booster = getattr(ensemble, f"HistGradientBoosting{kind}")
        estimator = booster(categorical_features=seen.code_columns or None, random_state=seed)
    else:
        estimator = (
            linear_model.LogisticRegression(max_iter=1000)
            if classify
            else linear_model.LinearRegression()
        )
    if classify:
        return estimator.fit(seen.matrix(), target).predict_proba(new.matrix())
    scale: scaling.Scale = "paper-gaussian" if name == "linear" else "raw"
    knots = scaling.fit(target[:, None], scale)
    estimator.fit(seen.matrix().astype(float), scaling.apply(target[:, None], knots, scale)[:, 0])
    return scaling.invert(estimator.predict(new.matrix()), knots, scale)


def _score(name: str, work: Curation) -> tuple[float, str]:
    """Mean accuracy or the median of −RMSE over repeated splits, and how the log shows it."""
    rows = len(work.target)
    training = min(int(0.7 * rows), MOST_TRAINING)
    repeats = 1 if rows - training > 10_000 else 3 if rows - training > 5000 else 5
    metrics = [METRICS[each] for each in (["accuracy"] if work.classification else ["rmse", "r2"])]
    scores = []
    for seed in range(repeats):
        order = np.random.default_rng(seed).permutation(rows)
        train, test = order[:training], order[training:][:MOST_TEST]
        predicted = _predict(name, work, train, test, seed)
        scores.append([metric.score(work.target.to_numpy()[test], predicted) for metric in metrics])
    if work.classification:
        accuracy = float(np.mean(scores))
        return accuracy, f"{name} {accuracy:.3f}"
    rmse, r2 = np.median(scores, axis=0)
    return -rmse, f"{name} {rmse:.4g} (R² {r2:.3f})"


def reject_if_too_easy(work: Curation) -> None:
    """Both strong models must fail to gain, so the slow ResNet is fitted only if boosting fails."""
    scores = [_score(name, work) for name in ("linear", "tree")]
    simple = max(score for score, _ in scores)
    for name in ("boosting", "resnet"):
        scores.append(_score(name, work))
        strong = scores[-1][0]
        if strong > simple and strong - simple >= LEAST_GAIN * abs(strong):
            break
    else:
        work.rejected = (
            f"it is too easy, as neither boosting nor a ResNet gains {LEAST_GAIN:.0%} "
            "over a linear model or one tree"
        )
    shown = ", ".join(text for _, text in scores)
    metric = "accuracy" if work.classification else "RMSE"
    work.log("Too easy", f"{'rejected' if work.rejected else 'passed'}; {metric}: {shown}")
