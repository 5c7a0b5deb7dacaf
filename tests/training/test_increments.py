import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import textbayes as tb
from tests.large import TEXTBOOK, make_corpus
from textbayes.training import increments
from textbayes.training.update import TextLearner

TEXTS, LABELS = make_corpus(600)
QUERIES = make_corpus(50, seed=1)[0]
MATRIX = tb.TextVectorizer().fit_transform(TEXTS)


@pytest.fixture
def work(monkeypatch):
    """The size of the batch in each fit and each update."""
    sizes = {"fit": [], "update": []}

    def counting(name, method):
        return lambda *arguments: sizes[name].append(arguments[-1].size) or method(*arguments)

    for name in sizes:
        monkeypatch.setattr(TextLearner, name, counting(name, getattr(TextLearner, name)))
    return sizes


def grown(model, columns=(TEXTS, LABELS), step=20, after_each=lambda model: model):
    inputs, labels = columns
    for first in range(0, len(labels), step):
        model = after_each(model.partial_fit(inputs[first : first + step], labels[first : first + step]))
    return model


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(("kind", "inputs"), [(tb.TextClassifier, TEXTS), (tb.NaiveBayes, MATRIX)])
def test_the_outcome_does_not_depend_on_predicting_or_pickling(kind, inputs, saved):
    def predicted(model):
        model.predict(inputs[:1])
        return model

    found = []
    for after_each in lambda model: model, predicted, lambda model: pickle.loads(pickle.dumps(predicted(model))):
        model = kind("multinomial").fit(inputs[:50], LABELS[:50]) if saved else kind()
        found.append(grown(model, (inputs, LABELS), after_each=after_each).predict_proba(inputs[:50]))
    assert np.array_equal(found[0], found[1]) and np.array_equal(found[0], found[2])


def test_predicting_fits_nothing_says_nothing_and_leaves_the_pickle_as_it_was(work, caplog):
    model = grown(tb.TextClassifier()).partial_fit(["a late word"], LABELS[:1])
    fits, before = len(work["fit"]), pickle.dumps(model)
    caplog.clear()
    assert model.predict_proba(["late"]).shape == (1, 3) and "late" in model.model_.vocabulary.names()
    assert len(work["fit"]) == fits and not caplog.text
    assert model.increments_.waiting.size and pickle.dumps(model) == before


def test_threads_that_predict_at_once_get_the_answers_of_one():
    model = grown(tb.TextClassifier()).partial_fit(["a late word"], LABELS[:1])
    expected = pickle.loads(pickle.dumps(model)).predict_proba(QUERIES)
    for _ in range(5):
        fresh = pickle.loads(pickle.dumps(model))
        with ThreadPoolExecutor(8) as threads:
            assert all(np.array_equal(found, expected) for found in threads.map(fresh.predict_proba, [QUERIES] * 8))


def test_a_batch_that_grows_the_data_by_a_quarter_gives_the_model_of_fit():
    model = grown(tb.TextClassifier(), step=150)
    whole = tb.TextClassifier("multinomial").fit(TEXTS, LABELS)
    assert np.allclose(model.predict_proba(QUERIES), whole.predict_proba(QUERIES))


@pytest.mark.parametrize("change", [{}, {"method": "bernoulli", "weighting": "binary", "ngrams": 2}])
def test_the_textbook_model_equals_fit_after_rows_one_at_a_time(change):
    model = grown(tb.TextClassifier(**TEXTBOOK | change), step=1)
    whole = tb.TextClassifier(**TEXTBOOK | change).fit(TEXTS, LABELS)
    assert np.allclose(model.predict_proba(QUERIES), whole.predict_proba(QUERIES), rtol=0, atol=1e-12)


def test_a_stream_of_new_classes_is_refitted_within_the_budget_and_noted_once(work, monkeypatch, caplog):
    monkeypatch.setattr(increments, "SMALL_BYTES", 1000)
    labels = [f"class {row // 3}" for row in range(300)]
    model = grown(tb.TextClassifier(), (TEXTS, labels), step=1)
    assert len(model.classes_) == 100 and len(work["fit"]) > 20
    assert sum(work["fit"]) <= (increments.REFIT_BUDGET + 5) * model.increments_.kept.size
    assert caplog.text.count("Only one example") == 1 and "calibrated before" not in caplog.text


def test_rows_wait_in_few_batches_and_are_counted_in_seldom(work, monkeypatch):
    monkeypatch.setattr(increments, "SMALL_BYTES", 1000)
    model = tb.TextClassifier(**TEXTBOOK).fit(TEXTS, LABELS)
    piles = []
    grown(model, step=1, after_each=lambda model: piles.append(model.increments_.waiting) or model)
    model_bytes = model.increments_.base.views["words"][0].bayes.sums.cells.values.nbytes
    assert work["update"] and min(work["update"]) >= model_bytes
    assert max(pile.size for pile in piles) < model_bytes and max(len(pile.batches) for pile in piles) < 12


def test_bad_settings_fail_in_partial_fit_and_the_batch_is_not_kept():
    model = tb.TextClassifier(alpha=-1)
    with pytest.raises(tb.TextBayesError):
        model.partial_fit(["red"], ["A"])
    assert model.set_params(alpha=1).partial_fit(["blue"], ["Z"]).classes_.tolist() == ["Z"]


@pytest.mark.parametrize(("settings", "first"), [({}, ""), (TEXTBOOK, " "), ({"min_df": 2}, "red")])
def test_a_first_batch_may_have_no_usable_word(settings, first):
    model = tb.TextClassifier(**settings).partial_fit([first], ["A"])
    with pytest.raises(tb.TextBayesError, match="can't predict yet"):
        model.predict(["red"])
    model.partial_fit(["red pink", "red rose", "blue sky", "blue sea"], ["A", "A", "Z", "Z"])
    assert model.predict(["red", "blue"]).tolist() == ["A", "Z"] and model.model_.training.documents == 5


def test_a_doubtful_minus_one_is_noticed_when_the_other_classes_arrive():
    model = tb.TextClassifier().partial_fit(["red"], [-1]).partial_fit(["blue"], [1])
    with pytest.raises(tb.TextBayesError, match="give None"):
        model.partial_fit(["green"], [2])
    assert model.classes_.tolist() == [-1, 1]
