"""The seconds that the predictor of `peer.py`, persisted in memory, takes for a batch of rows."""

import sys
import time
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

folder, count = Path(sys.argv[1]), int(sys.argv[2])
predictor = TabularPredictor.load(str(folder / "peer" / "models"))
predictor.persist()
rows = pd.read_csv(folder / "test.csv").iloc[:, :-1].sample(count, replace=True, random_state=0)
predict = predictor.predict_proba if predictor.can_predict_proba else predictor.predict
predict(rows.head())
started = time.perf_counter()
predict(rows.reset_index(drop=True))
print(time.perf_counter() - started)
