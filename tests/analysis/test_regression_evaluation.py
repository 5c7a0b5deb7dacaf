import json

import numpy as np
import pytest
from sklearn import metrics

import textbayes as tb
from tests.ratings import ratings, write_ratings

TEXTS, TARGETS = ratings(100)
NEW, TRUTH = ratings(60, seed=1)


@pytest.fixture(scope="module")
def regressor():
    return tb.TextRegressor().fit(TEXTS, TARGETS)


@pytest.fixture
def model(run, tmp_path):
    run("train", write_ratings(tmp_path / "train.csv", TEXTS, TARGETS), "--target", "stars", "-o", tmp_path / "m.tbm")
    return tmp_path / "m.tbm"


def test_figures_equal_those_of_scikit_learn(run, model, regressor, tmp_path):
    new = write_ratings(tmp_path / "new.csv", ["no target", *NEW], ["", *TRUTH])
    found = json.loads(run("evaluate", model, new, "--json", "--interval", 0.5).stdout)
    mean, (low, high) = regressor.predict(NEW), regressor.predict_interval(NEW, 0.5)
    right = {
        "documents": 60,
        "unlabelled": 1,
        "r2": metrics.r2_score(TRUTH, mean),
        "rmse": metrics.root_mean_squared_error(TRUTH, mean),
        "mae": metrics.mean_absolute_error(TRUTH, mean),
        "coverage": np.mean((low <= TRUTH) & (high >= TRUTH)),
        "width": np.mean(high - low),
    }
    assert {name: found[name] for name in right} == pytest.approx(right)
    worst = int(np.abs(mean - TRUTH).argmax())
    assert (found["misses"][0]["position"], found["misses"][0]["place"]) == (worst + 1, f"{new}, row {worst + 3}")
    assert tb.evaluate(regressor, NEW, TRUTH).r2 == pytest.approx(right["r2"])
    assert f"{right['r2']:.3f}" in run("evaluate", model, new).stdout


def test_equal_targets_have_no_r2(regressor, tmp_path):
    result = tb.evaluate(regressor, ["zzz"] * 3, [0.1] * 3)
    assert (result.r2, result.no_known_word) == (None, 3)
    result.save_report(tmp_path / "page.html")
    assert "undefined" in (tmp_path / "page.html").read_text()


def test_cross_validation_tests_each_document_once(run, tmp_path):
    reviews = write_ratings(tmp_path / "reviews.csv", [*TEXTS, "no target"], [*TARGETS, ""])
    found = json.loads(run("evaluate", "--folds", 3, reviews, "--target", "stars", "--ngrams", 1, "--json").stdout)
    result = tb.cross_validate(tb.TextRegressor(ngrams=1), TEXTS, TARGETS, folds=3)
    assert result.targets.tolist() == TARGETS.tolist()
    assert (found["r2"], found["unlabelled"], len(found["fold_rmses"])) == (pytest.approx(result.r2), 1, 3)
    assert result.r2 > 0.4


def test_copies_and_groups_cannot_leak_into_their_test_fold():
    authors = np.repeat(np.arange(12), 5)
    targets = np.random.default_rng(0).normal(size=12)[authors]
    signed = [f"by{author:02} note{i:02}" for i, author in enumerate(authors)]
    assert tb.cross_validate(tb.TextRegressor(), signed, targets, folds=3).r2 > 0.5
    assert tb.cross_validate(tb.TextRegressor(), signed, targets, folds=3, groups=authors).r2 < 0.1
    assert tb.cross_validate(tb.TextRegressor(), [text[:4] for text in signed], targets, folds=3).r2 < 0.1


def test_inspect_finds_the_words_that_matter(run, model, regressor):
    found = json.loads(run("inspect", model, "--top", 2, "--json").stdout)
    assert [term["text"] for term in found["words_up"] + found["words_down"][:1]] == ["superb", "good", "awful"]
    assert tb.inspect(regressor, top=1)["words_up"][0] == pytest.approx(found["words_up"][0])
    assert "superb" in run("inspect", model).stdout


def test_mistakes_name_the_way_out(run, model, tmp_path):
    new, empty = write_ratings(tmp_path / "new.csv", NEW, TRUTH), write_ratings(tmp_path / "empty.csv", ["a"], [""])
    for arguments, way_out in [
        ((model, new, "--label", "stars"), "use --target"),
        ((model, empty), "No document has a target"),
        (("--folds", 2, empty, "--target", "stars"), "No document has a target"),
        (("--folds", 2, new, "--interval", 0.5), "needs --target"),
        (("--folds", 2, new, "--target", "stars", "--method", "tan"), "is for classes"),
        (("--folds", 2, write_ratings(tmp_path / "two.csv", "ab", [1, 2]), "--target", "stars"), "Add more"),
    ]:
        result = run("evaluate", *arguments)
        assert (result.exit_code, way_out in result.stderr) == (2, True)
