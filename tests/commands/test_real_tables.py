"""Real tables, unedited, against what their documentation says of them."""

import pytest

import tabduel

CREDIT = "default payment next month"
TABLES = [
    # file, target, rows, numeric and categorical features, dropped columns, alarms
    ("bank-full.csv.gz", "y", 45211, 7, 9, [], ["--order-by file-order"]),
    ("MagicTelescope.csv.gz", "BinaryClass", 19020, 10, 0, ["ID"], []),
    ("diamonds.csv.gz", "price", 53940, 6, 3, [], []),
    ("default-of-credit-card-clients.csv.gz", CREDIT, 30000, 23, 0, ["ID"], []),
    ("default-of-credit-card-clients-first2000.xlsx", CREDIT, 2000, 23, 0, ["ID"], []),
    ("agaricus-lepiota.data", "first", 8124, 0, 21, ["veil-type"], ["--drop odor"]),
    ("adult.data.gz", "last", 32561, 6, 8, [], []),
    ("adult.test.gz", "last", 16281, 6, 8, [], []),
    ("poker-hand-training-true.data", "last", 25010, 10, 0, [], []),
    (
        "forest-cover-kaggle-train.csv.gz",
        "last",
        15120,
        52,
        0,
        ["Id", "Soil_Type7", "Soil_Type15"],
        [],
    ),
    ("gesture-phase.csv.gz", "Phase", 9873, 32, 0, [], ["--order-by file-order"]),
    ("Churn_Modelling.csv", "Exited", 10000, 8, 2, ["RowNumber", "CustomerId"], []),
    ("Telco-Customer-Churn.csv", "Churn", 7043, 4, 15, ["customerID"], []),
    ("titanic.arff", "survived", 1309, 6, 6, [], ["--drop boat", "--drop body"]),
    ("Metro_Interstate_Traffic_Volume.csv.gz", "first", 48204, 4, 3, [], ["--order-by date_time"]),
    ("mammography.csv", "last", 11183, 6, 0, [], []),
    # Column 25 codes the lesion, as in 02208, and nearly gives the target away.
    ("horse-colic.csv", "24", 300, 24, 2, ["column_3"], ["--group column_25"]),
    ("phoneme.csv", "last", 5404, 5, 0, [], []),
]


@pytest.mark.parametrize("facts", TABLES, ids=lambda facts: facts[0])
def test_roles_and_alarms(shared_data, facts):
    file, target, rows, numeric, categorical, dropped, alarms = facts
    seen = tabduel.inspect(shared_data / "raw" / file, target)
    roles = [role for name, role in seen.columns.items() if name != seen.target]
    assert (seen.rows, roles.count("numeric"), roles.count("categorical")) == (
        rows,
        numeric,
        categorical,
    )
    assert [name for name, role in seen.columns.items() if role == "dropped"] == dropped
    assert [finding.option for finding in seen.findings if finding.undermines] == alarms


def test_adult_against_its_test_file(shared_data, tmp_path):
    """One has a header and the other none, and the test file's labels end in a full stop."""
    train, test = (shared_data / "raw" / f"adult.{part}.gz" for part in ("data", "test"))
    settings = {"models": "linear", "trials": 1, "jobs": 1, "progress": False}
    run = tabduel.compare(train, "last", test=test, out=tmp_path / "run", **settings)
    predicted = run.predict(test, keep="last")
    right = predicted["given_column_15"].str.strip(" .") == predicted["column_15"]
    assert 0.84 < right.mean() < 0.87  # logistic regression is known to reach about 85%
