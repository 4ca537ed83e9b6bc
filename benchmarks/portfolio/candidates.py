"""The configurations that a portfolio is chosen from, as changes to each compact default."""


def lightgbm(rate, leaves, leaf_rows, columns, **more):
    shape = {"num_leaves": leaves, "min_data_in_leaf": leaf_rows, "feature_fraction": columns}
    return {"learning_rate": rate, **shape, **more}


def xgboost(rate, depth, weight, columns, **more):
    shape = {"max_depth": depth, "min_child_weight": weight, "colsample_bytree": columns}
    return {"learning_rate": rate, **shape, **more}


def catboost(rate, depth, **more):
    return {"learning_rate": rate, "depth": depth, "max_ctr_complexity": 1, **more}


def forest(columns, leaf_rows, **more):
    return {"max_features": columns, "min_samples_leaf": leaf_rows, **more}


def cycle(epochs, rate, **more):
    return {"one_cycle": True, "max_epochs": epochs, "learning_rate": rate, **more}


EXTRA = {"extra_trees": True}
SMOOTH_LEVELS = {"cat_smooth": 50, "cat_l2": 30, "max_cat_to_onehot": 16}
DERIVED = {"derived": True}
LINEAR_LEAVES = {"linear_tree": True, "linear_lambda": 10}
CANDIDATES = {
    "lightgbm": [
        {},
        lightgbm(0.08, 40, 8, 0.9, bagging_fraction=1.0, max_bin=1023),
        lightgbm(0.06, 8, 5, 0.8, **EXTRA, **SMOOTH_LEVELS),
        lightgbm(0.06, 64, 3, 0.9, bagging_fraction=1.0, lambda_l2=0.5, **EXTRA),
        lightgbm(0.06, 31, 10, 0.5, lambda_l2=3, **DERIVED),
        lightgbm(0.06, 24, 5, 0.7, **EXTRA, **DERIVED),
        lightgbm(0.06, 10, 20, 0.8, **LINEAR_LEAVES),
    ],
    "xgboost": [
        {},
        xgboost(0.06, 3, 1, 0.7, max_cat_to_onehot=32),
        xgboost(0.06, 5, 3, 1.0, colsample_bynode=0.3, reg_lambda=5, max_bin=128, **DERIVED),
    ],
    "catboost": [
        catboost(0.1, 6),
        catboost(0.08, 4),
        catboost(0.1, 6, one_hot_max_size=32, rsm=0.5, **DERIVED),
    ],
    "random-forest": [
        forest(0.7, 2, n_estimators=60, **EXTRA),
        forest(0.4, 2, n_estimators=60, **EXTRA, **DERIVED),
    ],
    "terrace": [
        {},
        {"steps": 16, **DERIVED},
        {"steps": 4, "tables": 0, "depth": 3, "gate_floor": 0.5, "max_epochs": 16},
        {"steps": 128, "depth": 4, "k": 2, "max_epochs": 24, "patience": 24},
        {"steps": 32, "k": 2, "width": 64, "max_epochs": 6},
    ],
    "mlp": [
        cycle(12, 0.01, width=96),
        cycle(40, 0.01, width=96, depth=3, dropout=0.05, bins=0, weight_decay=0.1, patience=30),
    ],
    "resnet": [cycle(16, 0.01, width=48, weight_decay=0.1)],
    "tabm": [
        cycle(12, 0.015, width=48, numeric_size=4, bins=16),
        cycle(36, 0.012, width=64, numeric_size=4, dropout=0.05, weight_decay=0.03),
    ],
    "realmlp": [{"layers": "3x64", "max_epochs": 20, "dropout": 0.05}],
}
