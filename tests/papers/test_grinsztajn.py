"""The benchmark's catalogue, splits, sources and curation rules."""

import hashlib
import http.server
import json
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import _openml

import tabduel
from tabduel import InputError, TabduelError
from tabduel.papers.grinsztajn.catalogue import DOUBTS, LEAKS, catalogue
from tabduel.papers.grinsztajn.splits import fold_count, paper_fold
from tabduel.papers.grinsztajn.tasks import load_task, locate
from tabduel.tables.schema import Role


def find(suites=(), tasks=(), folder=None, size="medium", skip_leaky=False):
    return locate(suites, tasks, folder, size, skip_leaky)


def test_the_catalogue_has_the_papers_tasks():
    listings = catalogue().values()
    suites = Counter(each.suite for each in listings)
    assert suites == {"clf_num": 16, "clf_cat": 7, "reg_num": 19, "reg_cat": 17}
    datasets = {each.dataset for each in listings}
    assert len(datasets) == 45
    assert {*LEAKS, *DOUBTS} <= datasets


@pytest.mark.parametrize(
    ("rows", "sizes", "folds"),
    [
        (3434, (2403, 309, 722), 5),
        (7608, (5325, 684, 1599), 3),
        (16_714, (10_000, 2014, 4700), 2),
        (566_602, (10_000, 50_000, 50_000), 1),
    ],
)
def test_split_sizes(rows, sizes, folds):
    fold = paper_fold(rows, 10_000, 0)
    assert (len(fold.train), len(fold.validation), len(fold.test)) == sizes
    assert len({*fold.train, *fold.validation, *fold.test}) == sum(sizes)
    assert fold_count(len(fold.test)) == folds


def test_choosing_tasks():
    def names(**options):
        return [each.name for each in find(**options)[0]]

    assert names(tasks=["pol", "reg_cat/diamonds"]) == [
        "clf_num/pol",
        "reg_num/pol",
        "reg_cat/diamonds",
    ]
    assert names(suites=["clf_cat"], size="large") == [
        f"clf_cat/{name}" for name in ("covertype", "albert", "road-safety")
    ]
    assert "clf_cat/electricity" not in names(skip_leaky=True)
    with pytest.raises(InputError, match="did you mean 'electricity'"):
        find(tasks=["electricty"])
    with pytest.raises(InputError, match="no table for 'electricity'"):
        find(tasks=["electricity", "pol"], skip_leaky=True)


def abalone(rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((rows, 7)).round(3), columns=list("abcdefg"))
    frame.insert(0, "Sex", rng.integers(0, 3, rows))
    return frame.assign(rings=rng.integers(1, 20, rows))


@pytest.mark.parametrize(("rows", "remarks"), [(4177, []), (4000, ["not-comparable"])])
def test_a_copy_of_another_shape_is_not_comparable(tmp_path, rows, remarks):
    (tmp_path / "reg_cat").mkdir()
    abalone(rows).to_csv(tmp_path / "reg_cat" / "abalone.csv", index=False)
    (located,), absent = find(suites=["reg_cat"], folder=tmp_path)
    table = load_task(located, "medium").table
    assert [finding.kind for finding in table.findings] == remarks
    assert table.schema.roles["Sex"] == Role.CATEGORICAL
    assert len(absent) == 16


@pytest.fixture
def openml(monkeypatch, tmp_path):
    """A stand-in for OpenML on the loopback address, holding one table."""
    frame, asked = abalone(4177), []
    kinds = {name: "nominal" if name == "Sex" else "numeric" for name in frame}
    header = "".join(f"@attribute {n} {'{0,1,2}' if n == 'Sex' else k}\n" for n, k in kinds.items())
    arff = f"@relation r\n{header}@data\n{frame.to_csv(index=False, header=False)}".encode()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            reply = replies.get(self.path)
            self.send_response(200 if reply else 503)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    root = f"http://127.0.0.1:{server.server_port}"
    about = {"id": "45042", "name": "abalone", "version": "1", "description": "", "format": "ARFF"}
    about |= {"status": "active", "url": f"{root}/data/v1/download/1/abalone.arff"}
    flags = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {
            "index": str(i),
            "name": n,
            "data_type": k,
            "is_target": str(n == "rings").lower(),
            **flags,
        }
        for i, (n, k) in enumerate(kinds.items())
    ]
    about["md5_checksum"] = hashlib.md5(arff).hexdigest()
    replies = {
        "/api/v1/json/data/45042": {"data_set_description": about},
        "/api/v1/json/data/features/45042": {"data_features": {"feature": features}},
        "/api/v1/json/data/qualities/45042": {"data_qualities": {"quality": []}},
        "/data/v1/download/1/abalone.arff": arff,
    }
    for name, path in (("INFO", ""), ("FEATURES", "features/"), ("QUALITIES", "qualities/")):
        monkeypatch.setattr(_openml, f"_DATA_{name}", f"{root}/api/v1/json/data/{path}{{}}")
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield asked
    server.shutdown()


def test_a_download_gives_the_table_and_is_cached(openml):
    (located,), _ = find(tasks=["reg_cat/abalone"])
    table = load_task(located, "medium").table
    assert table.target.tolist() == abalone(4177).rings.tolist()
    assert table.features.Sex.tolist() == abalone(4177).Sex.astype(str).tolist()
    assert not table.findings
    openml.clear()
    assert load_task(located, "medium").table.features.equals(table.features)
    assert not openml


def test_a_failed_download_says_what_to_do(openml):
    (located,), _ = find(tasks=["heloc"])
    with pytest.raises(TabduelError, match=r"DIR/clf_num/heloc\.csv and pass `data_dir`"):
        load_task(located, "medium")


def raw_table(rows=6000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    frame.loc[:99, "a"] = np.nan
    return frame.assign(
        flag=rng.integers(0, 2, rows),
        stars=rng.integers(0, 9, rows),
        colour=rng.choice(["red", "green", "blue"], rows),
        town=[f"t{n}" for n in rng.integers(0, 21, rows)],
        sparse=np.where(rng.random(rows) < 0.75, np.nan, rng.normal(size=rows)),
        y=np.resize(["small", "large", "large", "large", "mid", "mid"], rows),
    )


@pytest.mark.parametrize(
    ("setting", "kept"), [("numerical", []), ("categorical", ["flag", "colour"])]
)
def test_curation_rules(setting, kept):
    result = tabduel.curate(raw_table(), "y", setting=setting, easy_test=False)
    runner_up = int((raw_table().y[100:] == "mid").sum())
    assert list(result.table) == [*"abcd", *kept, "y"]
    assert result.table.y.tolist() == [0] * runner_up + [1] * runner_up
    assert all(set(result.table[name]) <= {0, 1, 2} for name in kept)
    effects = [step.effect for step in result.steps]
    assert {"dropped stars", "dropped sparse", "removed 100 rows"} <= set(effects)
    assert result.rejected is None


def test_a_heavy_tailed_target_and_a_table_that_is_too_small():
    frame = raw_table(2000).dropna(subset="a").assign(y=lambda rows: 100 * rows.b**3)
    result = tabduel.curate(frame, "y", log_target=True)
    np.testing.assert_allclose(result.table.y, np.sign(frame.y) * np.log1p(frame.y.abs()))
    assert result.rejected == "1,900 rows remain, and it needs 3,000"


@pytest.mark.parametrize("easy", [True, False])
def test_the_too_easy_rule(easy, monkeypatch):
    from tabduel.models.networks import resnet

    for name, value in {"blocks": 1, "width": 16, "max_epochs": 2}.items():
        monkeypatch.setitem(resnet.MODEL.space("paper").default, name, value)
    frame = raw_table(4000).dropna(subset="a")
    signal = frame.a + frame.b if easy else np.sin(2 * frame.a) * frame.b
    result = tabduel.curate(frame.assign(y=signal + raw_table(3900).d.to_numpy() / 3), "y")
    assert (result.rejected is not None) == easy
    assert ("resnet" in result.steps[-1].effect) == easy


@pytest.mark.parametrize(
    ("raw", "target", "options", "twin"),
    [
        ("bank-full", "y", {}, "clf_num/bank-marketing"),
        ("MagicTelescope", "BinaryClass", {}, "clf_num/MagicTelescope"),
        ("diamonds", "price", {"log_target": True}, "reg_num/diamonds"),
        ("diamonds", "price", {"log_target": True, "setting": "categorical"}, "reg_cat/diamonds"),
    ],
)
def test_curation_gives_the_published_tables(shared_data, raw, target, options, twin):
    ours = tabduel.curate(shared_data / "raw" / f"{raw}.csv.gz", target, easy_test=False, **options)
    theirs = pd.read_parquet(shared_data / "suite" / f"{twin}.parquet")
    assert ours.table.shape == theirs.shape
    numbers = theirs.iloc[:, :-1].select_dtypes("number")
    np.testing.assert_allclose(ours.features.select_dtypes("number"), numbers, atol=1e-4)


def test_a_benchmarks_findings_offer_no_option_that_it_lacks(tmp_path):
    abalone(200).rename_axis("row_id").to_csv(tmp_path / "own.csv")
    (located,), _ = find(folder=tmp_path)
    messages = [finding.message for finding in load_task(located, "medium").table.findings]
    assert "'row_id' identifies or counts rows, so it was dropped." in messages
