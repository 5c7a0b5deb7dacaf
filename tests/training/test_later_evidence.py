"""Groups and dates, from the user's column to the model's evidence."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import textbayes as tb
from textbayes.cli.main import main
from textbayes.corpus import reservoir


def fashions(count=600):
    """Each month has its own words for the two classes, so no month says anything about another."""
    rng = np.random.default_rng(0)
    months, labels = np.arange(count) * 20 // count, rng.integers(0, 2, count)
    words = np.array(["".join(rng.choice(list("abcdefghijklmnop"), 6)) for _ in range(440)])
    texts = [" ".join([*rng.choice(words[40:], 7), words[2 * m + c]]) for m, c in zip(months, labels, strict=True)]
    days = pd.Timestamp("2020-01-25") + pd.to_timedelta(months * 30, "D")
    frame = pd.DataFrame({"text": texts, "label": np.array(["no", "yes"])[labels], "month": months, "day": days})
    return frame.assign(amount=labels * 10.0).sample(frac=1, random_state=0)


DATA = fashions()
GIVEN = {"groups": {"groups": DATA.month}, "dates": {"dates": DATA.day}}
GIVEN["both"] = GIVEN["groups"] | GIVEN["dates"]


@pytest.mark.parametrize("given", GIVEN)
@pytest.mark.parametrize("method", ["auto", "multinomial", "bernoulli", "tan", "boosted"])
def test_the_estimate_is_for_other_months(method, given):
    assert tb.TextClassifier(method).fit(DATA.text, DATA.label, **GIVEN[given]).estimate_["accuracy"] < 0.62


@pytest.mark.parametrize("given", GIVEN)
def test_with_a_pool(given):
    labels = DATA.label.where(np.arange(len(DATA)) % 3 > 0)
    assert tb.TextClassifier().fit(DATA.text, labels, **GIVEN[given]).estimate_["accuracy"] < 0.65


def test_dates_leave_the_answers_and_make_them_less_sure():
    plain = tb.TextClassifier().fit(DATA.text, DATA.label)
    dated = tb.TextClassifier().fit(DATA.text, DATA.label, dates=DATA.day)
    assert plain.estimate_["accuracy"] > 0.9
    assert (plain.predict(DATA.text) == dated.predict(DATA.text)).all()
    assert (dated.predict_proba(DATA.text).max(axis=1) < plain.predict_proba(DATA.text).max(axis=1)).all()


def test_a_class_that_only_comes_later_counts_as_missed():
    labels = DATA.label.where(DATA.month < 18, "new")
    model = tb.TextClassifier().fit(DATA.text + " " + labels, labels, dates=DATA.day)
    assert model.estimate_["accuracy"] == pytest.approx(0.8, abs=0.02) and "new" in model.classes_


@pytest.mark.parametrize("given", GIVEN)
def test_regression_and_folds(given):
    assert tb.TextRegressor().fit(DATA.text, DATA.amount, **GIVEN[given]).estimate_["r2"] < 0.1
    assert tb.cross_validate(tb.TextClassifier("complement"), DATA.text, DATA.label, **GIVEN[given]).accuracy < 0.62


@pytest.mark.parametrize("given", GIVEN)
def test_a_large_corpus_on_dask(given, monkeypatch):
    dask = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr(reservoir, "SAMPLE_BYTES", 60_000)
    frame = dask.from_pandas(DATA, 3)
    columns = {name: frame[column.name] for name, column in GIVEN[given].items()}
    assert tb.TextClassifier().fit(frame.text, frame.label, **columns).estimate_["accuracy"] < 0.65


@pytest.mark.parametrize("name", ["day-first.csv", "data.parquet", "data.xlsx", "data.json", "data.mbox"])
def test_dates_in_files_give_the_same_estimate(name, tmp_path):
    path, frame = tmp_path / name, DATA[["text", "label", "day"]].rename(columns={"day": "date"})
    match path.suffix:
        case ".csv":
            frame.to_csv(path, index=False, date_format="%d/%m/%Y")
        case ".parquet":
            frame.to_parquet(path, index=False)
        case ".xlsx":
            frame.to_excel(path, index=False)
        case ".json":
            frame.assign(date=frame.date.astype("int64")).to_json(path, orient="records")
        case _:
            form = "From a Mon Jan  1 00:00:00 2024\nFrom: a\nDate: {2:%a, %d %b %Y %T} +0100\nTeam: {1}\n\n{0}\n\n"
            path.write_text("".join(form.format(*row) for row in frame.itertuples(index=False)))
    found = tb.train_files(path, date="date", label="team" if name == "data.mbox" else None, method="complement")
    expected = tb.TextClassifier("complement").fit(DATA.text, DATA.label, dates=DATA.day)
    assert found.model.estimate_["accuracy"] == expected.estimate_["accuracy"]
    assert "predicting later documents" in str(found)


@pytest.mark.parametrize("option", [["--group", "month"], ["--date", "day"]])
def test_commands(option, tmp_path):
    data, pool = tmp_path / "data.csv", tmp_path / "pool.csv"
    DATA.to_csv(data, index=False)
    DATA[["text"]].head().to_csv(pool, index=False)
    train = ["train", str(data), "--unlabelled", str(pool), "-o", str(tmp_path / "m.tbm"), "--json", *option]
    assert json.loads(CliRunner().invoke(main, train).stdout)["estimate"]["accuracy"] < 0.62
    evaluate = ["evaluate", str(data), "--folds", "3", "--json", *option]
    assert json.loads(CliRunner().invoke(main, evaluate).stdout)["accuracy"] < 0.62


def test_a_bad_date_is_told_by_its_row(tmp_path):
    (tmp_path / "data.csv").write_text("text,label,day\nred,a,2024-01-01\nblue,b,soon\n")
    with pytest.raises(tb.TextBayesError, match=r"data.csv, row 3: 'soon' is not a date"):
        tb.train_files(tmp_path / "data.csv", date="day")


def test_groups_that_are_the_classes_give_no_estimate(caplog):
    assert tb.TextClassifier().fit(DATA.text, DATA.label, groups=DATA.label).estimate_ is None
    assert "only one group" in caplog.text
