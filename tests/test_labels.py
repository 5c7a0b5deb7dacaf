from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict

import textbayes as tb
from textbayes.labels import (
    LabelIndex,
    check_minus_one,
    class_values,
    encode,
    encode_distinct,
    label_key,
    merge_labels,
    respelled,
)

SAME = [
    ("Spam", " spam"),
    ("café", "CAFE\u0301"),
    ("1", "1.0"),
    ("-2", "-2.00"),
    (1, "1.0"),
    (3.0, "3"),
    (True, "TRUE"),
]
APART = [("1.1", "1.10"), ("007", "7"), ("007", "007.0"), ("C", "C++"), ("1e3", "1000"), ("v1", "v1.0"), ("1", "-1")]


def corpus(counts):
    labels = [label for label, count in counts.items() for _ in range(count)]
    return [f"about{list(counts).index(label)} number{row}" for row, label in enumerate(labels)], labels


@pytest.mark.parametrize(("first", "second"), SAME)
def test_spellings_of_one_label_are_one_class_everywhere(first, second):
    assert label_key(first) == label_key(second)
    assert set(merge_labels({first: 2, second: 1}).values()) == {first}
    assert LabelIndex(["other", first]).find(second) == 1
    assert list(respelled({second: ["red"]}, ["other", first])) == [first]
    model = tb.TextClassifier("multinomial").fit(["red", "blue"] * 2, [first, "other"] * 2)
    test = ["red", "blue"], [second, "other"]
    assert model.score(*test) == tb.evaluate(model, *test).accuracy == 1
    columns = ["red a", "red b", "blue c", "blue d", "red e"], [first, first, "other", "other", second]
    for learn in "fit", "partial_fit":
        assert set(getattr(tb.TextClassifier("multinomial"), learn)(*columns).classes_.tolist()) == {first, "other"}
    assert set(model.partial_fit(["red"], [second]).classes_.tolist()) == {first, "other"}


@pytest.mark.parametrize(("first", "second"), APART)
def test_different_labels_stay_apart_in_silence(first, second, caplog):
    assert merge_labels({first: 2, second: 1}) == {first: first, second: second}
    assert not caplog.text
    model = tb.TextClassifier("multinomial").fit(["red", "blue"] * 2, [first, "other"] * 2)
    test = ["red", "blue"], [second, "other"]
    assert model.score(*test) == tb.evaluate(model, *test).accuracy == 0.5


def test_accents_are_composed_but_never_dropped():
    found = merge_labels({"cafe\u0301": 5, "CAFÉ": 1, "cafe": 1})
    assert found == {"cafe\u0301": "café", "CAFÉ": "café", "cafe": "cafe"}


def test_a_tie_does_not_depend_on_the_order():
    assert merge_labels({"a": 1, "A": 1}) == merge_labels({"A": 1, "a": 1})


def test_a_whole_number_is_named_without_its_point():
    assert merge_labels({"1.0": 9, "1": 1, "2.0": 3}) == {"1.0": "1", "1": "1", "2.0": "2.0"}


def test_a_models_classes_keep_their_spelling():
    found = merge_labels({"SPAM": 9, "us": 1, "US": 1, "new": 1}, classes=["Spam", "us", "US"])
    assert found == {"SPAM": "Spam", "us": "us", "US": "US", "new": "new"}


def test_a_number_prefers_the_class_that_is_spelled_like_it():
    assert LabelIndex(["007", "7"]).find(7) == 1
    assert LabelIndex(["007", "8"]).find(7) == 0


def test_labels_from_python_are_not_trimmed():
    assert merge_labels({" a": 2, "b": 1}, tidy=False) == {" a": " a", "b": "b"}


def test_files_that_pandas_wrote_with_and_without_a_gap_have_the_same_classes(run, tmp_path):
    pd.DataFrame({"text": ["red a", "blue b"] * 2, "label": [1, 0] * 2}).to_csv(tmp_path / "a.csv", index=False)
    gap = pd.DataFrame({"text": ["red c", "blue d"] * 3, "label": [1, 0, 1, 0, 1, None]})
    gap.to_csv(tmp_path / "b.csv", index=False)
    run("train", tmp_path / "a.csv", tmp_path / "b.csv", "-o", tmp_path / "m.tbm")
    assert tb.load(tmp_path / "m.tbm").classes_.tolist() == ["0", "1"]


@pytest.mark.parametrize(
    "counts",
    [
        {-1: 160, 0: 8, 1: 8, 2: 8, 3: 8, 4: 8}, {-1: 2, 0: 50, 1: 50, 2: 50}, {-1.0: 90, 0.0: 5, 1.0: 5},
        {-1: 5, 1: 5, 2: 5}, {-1: 5, "a": 5, "b": 5},
    ],
)  # fmt: skip
def test_a_doubtful_minus_one_is_refused_unless_it_is_named_as_a_class(counts):
    with pytest.raises(tb.TextBayesError, match=r"give None.*as text"):
        tb.TextClassifier("multinomial").fit(*corpus(counts))
    check_minus_one(counts, [-1])
    model = tb.TextClassifier().partial_fit(*corpus(counts), classes=list(counts))
    assert -1 in model.classes_.tolist()


@pytest.mark.parametrize(
    "counts",
    [
        {-1: 90, 1: 10}, {-1: 40, 0: 30, 1: 30}, {-1: 3, 0: 1, 1: 1}, {-2: 1, -1: 90, 0: 1, 1: 1, 2: 1},
        {"-1": 90, "0": 5, "1": 5, "2": 5},
    ],
)  # fmt: skip
def test_minus_one_on_a_scale_is_a_class(counts):
    assert tb.TextClassifier("multinomial").fit(*corpus(counts)).classes_.tolist() == sorted(counts)


@pytest.mark.parametrize("mark", [np.nan, -1, pd.NA])
def test_a_mark_that_numpy_turned_into_text_is_refused(mark):
    labels = np.array(["a", "b", mark], object).astype(str)
    with pytest.raises(tb.TextBayesError, match=r"give None.*as a list"):
        encode(labels)
    assert len(encode(labels.tolist())[0]) == 3


def test_only_a_users_column_can_be_continuous():
    halves = np.arange(30) + 0.5
    assert encode_distinct(halves)[1].tolist() == list(range(30))
    with pytest.raises(tb.TextBayesError, match="continuous"):
        encode(halves)


def test_a_mapping_follows_labels_that_were_numbered_in_sorted_order():
    assert class_values({"b": 2, "C": 3, "a": 1}, ["A", "c"], "prior") == [1, 3]
    assert class_values({"b": 2, "c": 3, "a": 1}, [0, 1, 2], "prior") == [1, 2, 3]
    assert class_values({1: 10, 2: 20, 3: 30}, [0, 1, 2], "prior") == [10, 20, 30]
    with pytest.raises(tb.TextBayesError, match="no value for the class 0"):
        class_values({"b": 2, "c": 3, "a": 1}, [0, 1], "prior")


@pytest.mark.parametrize("names", [("b", "a", "c"), (2, 1, 3)])
def test_cross_val_predict_honours_a_mapping_of_priors(names):
    texts, labels = corpus(dict.fromkeys(names, 6))
    prior = dict(zip(names, (0.2, 0.7, 0.1), strict=True))
    by_name, by_place = (
        cross_val_predict(tb.TextClassifier("multinomial", class_prior=given), texts, labels, method="predict_proba")
        for given in (prior, [0.7, 0.2, 0.1])
    )
    assert np.array_equal(by_name, by_place)


@pytest.mark.parametrize(("mark", "cv"), [(None, KFold(3, shuffle=True, random_state=0)), ("", 3)])
def test_a_grid_search_takes_unlabelled_documents(mark, cv):
    texts, labels = corpus({"a": 12, "b": 12})
    labels[1::4] = [mark] * 6
    search = GridSearchCV(tb.TextClassifier("multinomial", em="off"), {"alpha": [0.1, 1]}, cv=cv, error_score="raise")
    assert search.fit(texts, labels).best_score_ == 1


def test_every_way_in_from_python_refuses_a_doubtful_minus_one():
    texts, labels = corpus({-1: 20, 0: 4, 1: 4, 2: 4})
    model = tb.TextClassifier("multinomial").fit(texts[20:], labels[20:])
    for call in (
        tb.TextClassifier().partial_fit,
        model.partial_fit,
        model.score,
        partial(tb.evaluate, model),
        partial(tb.cross_validate, model),
        tb.audit,
        tb.suggest,
    ):
        with pytest.raises(tb.TextBayesError, match="give None"):
            call(texts, labels)
    with pytest.raises(tb.TextBayesError, match="give None"):
        tb.TextClassifier(seeds={0: ["about1"], 1: ["about2"]}).fit(texts, [-1] * len(texts))


def test_dask_merges_spellings_across_partitions():
    bag = pytest.importorskip("dask.bag")
    import dask

    rows = list(zip(*corpus({"Spam": 2, "ham": 4, "spam": 4}), strict=True))
    with dask.config.set(scheduler="synchronous"):
        model = tb.TextClassifier("multinomial").fit(bag.from_sequence(rows, npartitions=5))
    assert model.classes_.tolist() == ["ham", "spam"]
