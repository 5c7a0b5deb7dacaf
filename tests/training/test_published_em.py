import numpy as np
import pytest

import textbayes as tb
from tests.topics import first_labels, topic_corpus

TEXTBOOK = {"method": "multinomial", "alpha": 1, "weighting": "counts", "ngrams": 1, "calibrate": False}
TEXTS, LABELS = topic_corpus([60, 60, 60], length=20, own=0.7)


@pytest.mark.parametrize("first", ["A", "-1", -1])
def test_one_step_by_hand_and_a_label_of_minus_one_stays_a_class(first):
    """The unlabelled "red" is 40/47 of the first class, so P(red | it) = (3 + 40/47 + 1) / (4 + 40/47 + 3)."""
    last = 7 if first == -1 else "Z"
    model = tb.TextClassifier(**TEXTBOOK, em_rounds=1)
    model.fit(["red red blue", "red", "blue green", "red"], [first, first, last, None])
    assert model.classes_.tolist() == [first, last]
    empty, red = model.model_.scores("words", model.model_.vocabulary.count(["", "red"]))
    assert np.exp(red - empty)[0] == pytest.approx(76 / 123)


def test_the_textbook_model_learns_from_unlabelled_documents_by_basic_em():
    model = tb.TextClassifier(**TEXTBOOK).fit(TEXTS, first_labels(LABELS, 1))
    assert model.model_.training.chosen["em"]["kind"] == "basic"
    assert model.score(*topic_corpus([30] * 3, seed=1, length=20, own=0.7)) > 0.95


@pytest.mark.parametrize("settings", [{"em": "basic"}, {"em": "lambda"}, {"em": "basic", "em_components": 3}])
def test_each_kind_learns_and_is_saved_and_explained(settings, tmp_path):
    model = tb.TextClassifier(**settings).fit(TEXTS, first_labels(LABELS, 6))
    model.save(tmp_path / "em.tbm")
    assert model.score(TEXTS, LABELS) > 0.9
    assert np.array_equal(tb.load(tmp_path / "em.tbm").predict_proba(TEXTS), model.predict_proba(TEXTS))
    (view,), counts = model.model_.views["words"], model.model_.vocabulary.count(["", *TEXTS[::40]])
    scores, direction = view.scores(counts), np.tile([1.0, -1, 0], (len(counts), 1))
    sums = counts.with_values(view.contributions(counts, direction)).row_sums()
    assert sums == pytest.approx((scores - scores[0]) @ direction[0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"em": "fast"}, "Choose from"),
        ({"em": "basic", "em_weight": 2}, "from 0 to 1"),
        ({"em": "basic", "em_components": 0}, "whole number"),
        ({"em": "basic", "em_components": 10**9}, "the limit"),
        ({"em": "basic", "method": "tan"}, "multinomial"),
        ({"em": "basic", "seeds": {"c0": "c0w1"}}, "default EM"),
        ({"em_weight": 0.5}, "only"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(tb.TextBayesError, match=message):
        tb.TextClassifier(**settings).fit(TEXTS, first_labels(LABELS, 2))
