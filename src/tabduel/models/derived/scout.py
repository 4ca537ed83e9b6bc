"""A quick booster. It shows which columns matter, and what trees leave unexplained."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tabduel.models.base import Rows
from tabduel.models.cells import as_outputs

MOST_TO_LEARN, MOST_TO_JUDGE = 6000, 30_000  # rows
MOST_OUTPUTS = 4  # the commonest classes stand for all
ROUNDS = 50
PARAMS = {
    "learning_rate": 0.2,
    "num_leaves": 16,
    "min_data_in_leaf": 10,
    "max_bin": 63,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Scout:
    judges: Rows  # training rows that it did not learn from
    predicted: np.ndarray  # for those rows × outputs
    residuals: np.ndarray
    strength: np.ndarray  # per column of `Inputs.matrix`

    @classmethod
    def fit(cls, rows: Rows, classes: int, seed: int) -> Self:
        import lightgbm

        order = np.random.default_rng(seed).permutation(len(rows.target))
        count = min(len(order) // 2, MOST_TO_LEARN)
        learnt, judged = order[:count], order[count:][:MOST_TO_JUDGE]
        outputs, matrix = as_outputs(rows.target, classes), rows.inputs.matrix()
        outputs = outputs[:, np.argsort(-outputs.sum(axis=0), kind="stable")[:MOST_OUTPUTS]]
        params = PARAMS | {"objective": "binary" if classes else "regression", "seed": seed}
        weight = None if rows.weight is None else rows.weight[learnt]
        boosters = []
        for output in outputs.T:
            data = lightgbm.Dataset(
                matrix[learnt],
                output[learnt],
                weight=weight,
                categorical_feature=rows.inputs.code_columns,
            )
            boosters.append(lightgbm.train(params, data, ROUNDS))
        predicted = np.column_stack([e.predict(matrix[judged], num_threads=1) for e in boosters])
        strength = np.sum([each.feature_importance("gain") for each in boosters], axis=0)
        return cls(rows.take(judged), predicted, outputs[judged] - predicted, strength)
