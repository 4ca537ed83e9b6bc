"""The paper's default networks on `pol`, by seed and by the precision of its Gaussianisation.

    python benchmarks/pol.py DATA DEVICE SEEDS

scikit-learn sends a value within 1e-7 of a column's end to ±5.2. In float32 that margin is lost
unless the end is near zero, and the values tied there get their middle rank.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.preprocessing import QuantileTransformer

from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Inputs
from tabduel.models.registry import get_model
from tabduel.papers.grinsztajn.tasks import load_tasks, locate


def accuracy(table, fold, name, precision, seed, device):
    values = table.features.to_numpy(precision)
    scaled = QuantileTransformer(output_distribution="normal").fit(values[fold.train])
    numeric, codes = scaled.transform(values).astype(np.float32), np.zeros((len(values), 0), int)
    rows = Rows(Inputs(numeric, codes, (), tuple(table.features)), table.target)
    model = get_model(name)
    params = {key: each for key, each in model.space("paper").default.items() if key != "target"}
    learner, test = model.learner(params, 2, seed), rows.take(fold.test)
    learner.device = device
    learner.fit(rows.take(fold.train), None, Deadline())
    return np.mean(learner.predict(test.inputs).argmax(axis=1) == test.target)


if __name__ == "__main__":
    data, device, seeds = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    located, _ = locate([], ["clf_num/pol"], data / "suite", "medium", False)
    (task,) = load_tasks(located, [], "medium")
    scores = {}
    for case in product(["resnet", "mlp"], ["float64", "float32"], range(seeds)):
        each = [accuracy(task.table, fold, *case, device) for fold in task.split.folds]
        scores[case] = np.mean(each)
    print(pd.Series(scores).unstack().round(4).to_string())
