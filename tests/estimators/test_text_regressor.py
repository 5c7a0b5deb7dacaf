import dataclasses
import pickle
from decimal import Decimal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks

import textbayes as tb
from scripts.harness import corpus, peer_tfidf
from tests.ratings import ratings
from textbayes.models import model_file

TEXTS, TARGETS = ratings(400)
NEW, TRUTH = ratings(1500, seed=1)


@pytest.fixture(scope="module")
def model():
    return tb.TextRegressor().fit(TEXTS, TARGETS)


def coverage(model, texts, targets, level=0.9):
    low, high = model.predict_interval(texts, level)
    return np.mean((low <= targets) & (targets <= high))


@pytest.mark.parametrize("check", ["no_attributes_set_in_init", "get_params_invariance", "set_params"])
def test_scikit_learn_checks_that_need_no_matrix(check):
    getattr(estimator_checks, f"check_{check}")("TextRegressor", tb.TextRegressor())


def test_it_works_in_scikit_learn_tools(model):
    search = GridSearchCV(tb.TextRegressor(), {"stop_words": [["superb", "awful"], None]}, cv=2).fit(TEXTS, TARGETS)
    assert search.best_params_ == {"stop_words": None}
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(NEW), model.predict(NEW))
    with pytest.raises(NotFittedError):
        clone(model).predict(NEW)


def test_it_learns_and_knows_how_well(model):
    rmse = np.sqrt(np.mean((model.predict(NEW) - TRUTH) ** 2))
    assert rmse < TRUTH.std() / 2
    assert model.estimate_["rmse"] == pytest.approx(rmse, rel=0.15)
    assert model.estimate_["r2"] == pytest.approx(model.score(NEW, TRUTH), abs=0.05)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover(model, level):
    assert coverage(model, NEW, TRUTH, level) == pytest.approx(level, abs=0.06)


def test_copies_of_documents_do_not_narrow_the_intervals():
    assert coverage(tb.TextRegressor().fit(TEXTS[:100] * 5, np.tile(TARGETS[:100], 5)), NEW, TRUTH) > 0.85


@pytest.mark.parametrize("size", [60, 400])
def test_the_means_are_those_of_ridge_on_the_same_features(size):
    texts, targets, weights = TEXTS[:size], TARGETS[:size], np.linspace(0.5, 1.5, size)
    model = tb.TextRegressor(ngrams=1).fit(texts, targets, 1000 * weights)
    measures = np.log1p([[len(words), np.mean(list(map(len, words)))] for words in map(str.split, texts)])
    scaled = 0.1 * (measures - measures.mean(axis=0)) / np.maximum(measures.std(axis=0), 0.02)
    X = np.c_[peer_tfidf().fit_transform(texts).toarray(), scaled]
    ridge = Ridge(model.model_.training.penalty).fit(X, targets, weights)
    assert_allclose(model.predict(texts), ridge.predict(X), atol=1e-4)


def test_length_alone_can_be_learned():
    model = tb.TextRegressor().fit(["word " * size for size in range(1, 60)], np.log(np.arange(2, 61)))
    assert_allclose(model.predict(["word " * 20, "word " * 9999]), np.log([21, 60]), rtol=0.1)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (-1e9, 1e11)])
def test_units_of_the_target_do_not_matter(model, scale, shift):
    mean, std = tb.TextRegressor().fit(TEXTS, TARGETS * scale + shift).predict(NEW, return_std=True)
    assert_allclose([(mean - shift) / scale, std / abs(scale)], model.predict(NEW, return_std=True), rtol=1e-4)


def test_less_evidence_gives_wider_intervals_and_none_gives_the_mean(model):
    mean, std = model.predict([NEW[0], "superb", "", "unheard of"], return_std=True)
    assert std[0] < std[1] < std[2]
    assert_allclose([mean[2:], std[2:]], [[TARGETS.mean()] * 2, [TARGETS.std()] * 2])
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize("words", [0, 3, None])
def test_explanations_add_up(model, words):
    texts = [*NEW[:20], "superb", ""]
    for why, mean in zip(model.explain(texts, words=words), model.predict(texts), strict=True):
        total = why.baseline + sum(amount for _, amount in why.words_up + why.words_down) + why.rest
        assert total == pytest.approx(mean) == why.prediction
        assert why.rest == 0 if words is None else max(len(why.words_up), len(why.words_down)) <= words


def test_explanations_name_the_words_that_matter(model):
    (why,) = model.explain(["w001 w002 AWFUL w003 good w004 w005"])
    assert (why.words_up[0].text, why.words_down[0].text) == ("good", "awful")
    assert "down  awful (-" in str(why)


def test_saving_changes_nothing(tmp_path):
    model = tb.TextRegressor(stem="english", char_ngrams=(3, 4), max_features=500).fit(TEXTS[:50], TARGETS[:50])
    model.save(tmp_path / "m.tbm")
    loaded = tb.load(tmp_path / "m.tbm")
    assert (type(loaded), loaded.stem, loaded.estimate_) == (tb.TextRegressor, "english", model.estimate_)
    assert_array_equal(loaded.predict(NEW, return_std=True), model.predict(NEW, return_std=True))
    assert loaded.explain(NEW[:5]) == model.explain(NEW[:5])


def test_the_file_holds_no_document(tmp_path):
    secret = "pin code 4711 for safe"
    tb.TextRegressor().fit([*TEXTS, secret, secret], [*TARGETS, 1, 1]).save(tmp_path / "m.tbm")
    names = tb.load(tmp_path / "m.tbm").model_.vocabulary.names()
    assert [name for name in names if "4711" in name] == []
    assert (tmp_path / "m.tbm").stat().st_size < 40 * len(names) + 5000


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: {"weights": line.weights[1:]},
        lambda line: {"weights": line.weights * np.nan},
        lambda line: {"weight_variances": -line.weight_variances},
        lambda line: {"noise": -1.0},
        lambda line: {"enough": 0.0},
        lambda line: {"level": "5"},
        lambda line: {"scaling": dataclasses.replace(line.scaling, low=np.zeros(3))},
        lambda line: {"weighting": dataclasses.replace(line.weighting, scale=None)},
        lambda line: {
            "weighting": dataclasses.replace(line.weighting, scale=line.weighting.scale[:1]),
            "weights": np.ones(3),
            "weight_variances": np.ones(3),
        },
    ],
)
def test_a_damaged_file_is_refused(model, tmp_path, damage):
    line = model.model_.line
    model_file.save(dataclasses.replace(model.model_, line=dataclasses.replace(line, **damage(line))), tmp_path / "m")
    with pytest.raises(tb.TextBayesError, match="is damaged"):
        tb.load(tmp_path / "m")


def test_missing_targets_and_zero_weights_leave_documents_out(model, caplog):
    more = tb.TextRegressor().fit([*TEXTS, "a", "b", "c"], [*TARGETS, None, np.nan, Decimal(99)], [1] * 402 + [0])
    assert_array_equal(more.predict(NEW), model.predict(NEW))
    assert "Left out 2 of the 402" in caplog.text


@pytest.mark.parametrize(
    ("texts", "targets"), [(["a", "b", "c"], [7, 7, 7]), (["same", "same"], [6, 8]), (["a", ""], [7, 7])]
)
def test_nothing_to_learn_gives_the_mean(texts, targets):
    mean, std = tb.TextRegressor().fit(texts, targets).predict(["a same"], return_std=True)
    assert mean == pytest.approx(7)
    assert np.isfinite(std)


@pytest.mark.parametrize(
    ("texts", "targets", "message"),
    [
        (["a", "b"], [1, "high"], "target of document 1 is 'high'"),
        (["a", "b"], [np.inf, 1], "target of document 0 is inf"),
        (["a", "b"], [[1, 2], [3, 4]], "target of document 0"),
        (["a", "b"], [1], "2 texts and 1 targets"),
        (["a", "b"], [1, None], "at least 2 documents"),
        (["", " "], [1, 2], "no words"),
    ],
)
def test_bad_input_is_refused(texts, targets, message):
    with pytest.raises(tb.TextBayesError, match=message):
        tb.TextRegressor().fit(texts, targets)


@pytest.mark.usefixtures("data")
def test_commonlit():
    (texts, targets), (new, truth) = corpus("commonlit", "train"), corpus("commonlit", "test")
    model, tfidf = tb.TextRegressor().fit(texts, targets), peer_tfidf()
    assert model.score(new, truth) > Ridge().fit(tfidf.fit_transform(texts), targets).score(tfidf.transform(new), truth)
    assert 0.87 <= coverage(model, new, truth) <= 0.93


@pytest.mark.parametrize("missing", [None, np.nan])
def test_score_skips_missing_targets(model, missing):
    truth, weights = np.array(TRUTH[:50]), np.arange(1.0, 52)
    errors, spread = truth - model.predict(NEW[:50]), truth - np.average(truth, weights=weights[:50])
    expected = 1 - weights[:50] @ errors**2 / (weights[:50] @ spread**2)
    assert model.score(NEW[:51], [*truth, missing], weights) == pytest.approx(expected)
