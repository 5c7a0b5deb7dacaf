import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import textbayes as tb
from tests.ratings import ratings
from tests.tickets import fitted, tickets, topical


def frame(texts):
    return pd.DataFrame({"id": range(len(texts)), "body": texts}, index=[f"t{i}" for i in range(len(texts))])


def from_frame(estimator):
    return make_pipeline(FunctionTransformer(lambda table: table["body"]), "passthrough", make_pipeline(estimator))


def test_a_pipeline_that_ends_in_a_text_classifier_is_tested_as_that_classifier():
    (texts, labels), (new, truth) = tickets("train"), tickets("test")
    pipeline = from_frame(tb.TextClassifier("complement")).fit(frame(texts), labels)
    found = tb.evaluate(pipeline, frame(new), truth, min_precision=0.8)
    assert found.to_dict() == tb.evaluate(fitted(method="complement"), new, truth, min_precision=0.8).to_dict()
    assert found.mistakes.to_frame().index.tolist() == [f"t{mistake.position}" for mistake in found.mistakes] != []

    folded = tb.cross_validate(pipeline, frame(texts), labels, folds=3)
    assert folded.to_dict() == tb.cross_validate(tb.TextClassifier("complement"), texts, labels, folds=3).to_dict()


def test_a_pipeline_may_end_in_a_text_regressor():
    texts, targets = ratings(60)
    found = tb.cross_validate(from_frame(tb.TextRegressor()), frame(texts), [None, *targets[1:]], folds=2, interval=0.5)
    alone = tb.cross_validate(tb.TextRegressor(), texts, [None, *targets[1:]], folds=2, interval=0.5)
    assert found.to_dict() == alone.to_dict() and found.level == 0.5
    assert found.to_frame()["target"].to_dict() == {f"t{i}": targets[i] for i in range(1, 60)}


@pytest.mark.parametrize("last", [tb.NaiveBayes(), LogisticRegression()], ids=lambda last: type(last).__name__)
def test_any_classifier_with_probabilities_gets_the_figures_of_scikit_learn(last, tmp_path):
    pipeline = make_pipeline(tb.TextVectorizer(), last).fit(*tickets("train"))
    texts, labels = tickets("test")
    found = tb.evaluate(pipeline, iter(["unlabelled", *texts]), [None, *labels])
    predicted = pipeline.predict(texts)
    assert found.accuracy == pytest.approx(metrics.accuracy_score(labels, predicted))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    ranked = np.argsort(-pipeline.predict_proba(texts).max(axis=1), kind="stable")
    assert [m.position - 1 for m in found.mistakes] == [i for i in ranked if predicted[i] != labels[i]][:20]
    found.save_report(tmp_path / "page.html")
    assert found.mistakes[0].text.split()[0] in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("in_a_frame", [False, True])
def test_folds_of_another_classifier_keep_copies_together_and_leave_it_unfitted(in_a_frame):
    labels = [0, 1] * 100
    words = make_column_transformer((tb.TextVectorizer(), "body")) if in_a_frame else tb.TextVectorizer()
    pipeline = make_pipeline(words, LogisticRegression())

    def accuracy(texts):
        texts = [*texts, *map(str.upper, texts), "unlabelled"]
        found = tb.cross_validate(pipeline, frame(texts) if in_a_frame else texts, [*labels, *labels, None], folds=3)
        assert (found.documents, found.unlabelled, found.unseen) == (400, 1, [])
        return found.accuracy

    assert accuracy(topical(labels, signal=0, words=30)) < 0.6
    assert accuracy(topical(labels, signal=0.6)) > 0.95
    assert not hasattr(pipeline[-1], "coef_")


@pytest.mark.parametrize("test", [tb.evaluate, tb.cross_validate])
def test_what_another_classifier_lacks_is_named(test):
    with pytest.raises(tb.TextBayesError, match="no predict_proba"):
        test(make_pipeline(tb.TextVectorizer(), LinearSVC()), *tickets("test"))
    pipeline = make_pipeline(tb.TextVectorizer(), tb.NaiveBayes()).fit(*tickets("test"))
    with pytest.raises(tb.TextBayesError, match="min_precision needs"):
        test(pipeline, *tickets("test"), min_precision=0.9)


def test_a_least_probability_needs_no_evidence():
    pipeline = make_pipeline(tb.TextVectorizer(), LogisticRegression()).fit(*tickets("train"))
    texts, labels = tickets("test")
    sure = pipeline.predict_proba(texts).max(axis=1) >= 0.6
    kept = tb.evaluate(pipeline, texts, labels, min_probability=0.6).abstention
    assert 0 < kept["answered"] == sure.sum() < len(texts)
    assert kept["precision"] == pytest.approx(np.mean((pipeline.predict(texts) == labels)[sure]))
    assert 0 < tb.cross_validate(pipeline, texts, labels, folds=2, min_probability=0.3).abstention["coverage"] < 1
