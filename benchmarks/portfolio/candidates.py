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
CANDIDATES = {
    "lightgbm": [
        {},
        lightgbm(0.05, 6, 10, 0.6, **SMOOTH_LEVELS),
        lightgbm(0.04, 16, 5, 0.5, lambda_l2=5, **SMOOTH_LEVELS),
        lightgbm(0.05, 96, 5, 0.7, bagging_fraction=0.9, lambda_l2=1),
        lightgbm(0.08, 40, 8, 0.9, bagging_fraction=1.0, max_bin=1023),
        lightgbm(0.06, 8, 5, 0.8, **EXTRA, **SMOOTH_LEVELS),
        lightgbm(0.05, 31, 5, 0.9, **EXTRA),
        lightgbm(0.06, 100, 3, 1.0, bagging_fraction=1.0, lambda_l2=0.5, **EXTRA),
        lightgbm(0.03, 24, 40, 0.4, bagging_fraction=0.7, max_bin=63),
    ],
    "xgboost": [
        {},
        xgboost(0.06, 3, 1, 0.7, max_cat_to_onehot=32),
        xgboost(0.05, 5, 3, 1.0, colsample_bynode=0.4, reg_lambda=5, max_cat_to_onehot=32),
        xgboost(0.05, 9, 0.5, 1.0, colsample_bynode=0.5, max_cat_to_onehot=32),
        xgboost(0.1, 7, 2, 0.9, subsample=0.9, max_bin=1024),
    ],
    "catboost": [
        {},
        catboost(0.08, 4),
        catboost(0.05, 6, rsm=0.5),
        catboost(0.15, 7, border_count=254, random_strength=0.3),
        catboost(0.08, 6, grow_policy="Depthwise", min_data_in_leaf=5, rsm=0.7),
    ],
    "random-forest": [
        {},
        forest(0.3, 10, max_samples=0.6, n_estimators=60),
        forest(0.7, 2, n_estimators=60, **EXTRA),
        forest(0.5, 4, **EXTRA),
    ],
    "mlp": [
        {},
        cycle(16, 0.01, width=96),
        cycle(40, 0.008, width=96, depth=3, dropout=0.05, weight_decay=0.05),
        cycle(30, 0.005, width=128, dropout=0.3, bins=8, weight_decay=0.2),
        cycle(60, 0.01, width=96, depth=3, dropout=0.05, bins=0, weight_decay=0.1, patience=30),
        cycle(80, 0.006, width=128, depth=3, dropout=0.1, bins=48, weight_decay=0.1, patience=30),
        cycle(20, 0.006, width=64, depth=1, dropout=0.2, bins=0, weight_decay=0.1),
    ],
    "resnet": [
        {},
        cycle(24, 0.01, width=48, weight_decay=0.1),
        cycle(50, 0.01, width=64, bins=0, weight_decay=0.2, patience=25),
        cycle(40, 0.006, width=64, normalisation="layer", bins=8, weight_decay=0.1),
    ],
    "tabm": [
        {},
        cycle(16, 0.015, width=48, numeric_size=4, bins=16),
        cycle(36, 0.012, width=64, numeric_size=4, dropout=0.05, weight_decay=0.03),
        cycle(40, 0.015, width=64, bins=0, dropout=0.05, weight_decay=0.03, patience=20),
    ],
    "realmlp": [
        {},
        {"layers": "3x64", "max_epochs": 20, "dropout": 0.05},
        {"layers": "3x96", "max_epochs": 40, "activation": "mish", "learning_rate": 0.1},
        {"layers": "3x96", "max_epochs": 40, "frequency_scale": 1.0, "dropout": 0.05},
        {"layers": "2x96", "max_epochs": 32, "frequencies": 0, "learning_rate": 0.1},
    ],
}
