"""Set the default scores of benchmark runs beside the published ones.

python benchmarks/published_defaults.py PUBLISHED.csv RUN [RUN ...]

PUBLISHED.csv has the columns suite, dataset, model and test_accuracy.
"""

import sys

import pandas as pd

import tabduel

NAMES = {
    "GradientBoostingTree": "gradient-boosting",
    "RandomForest": "random-forest",
    "XGBoost": "xgboost",
    "MLP": "mlp",
    "Resnet": "resnet",
    "FT_Transformer": "ft-transformer",
    "SAINT": "saint",
}

if __name__ == "__main__":
    published = pd.read_csv(sys.argv[1])
    published["task"] = published.suite + "/" + published.dataset
    published["model"] = published.model.map(NAMES)
    runs = pd.concat(tabduel.load(folder).result.runs for folder in sys.argv[2:])
    both = runs[runs.config == 0].merge(published, on=["task", "model"])
    both["difference"] = both.test - both.test_accuracy
    print(both.pivot(index="model", columns="task", values="difference").round(4).to_string())
