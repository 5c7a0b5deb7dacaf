import numpy as np
import pytest

import textbayes as tb
from tests.large import make_echoes

TEXTBOOK = {"alpha": 1, "weighting": "counts", "ngrams": 1, "calibrate": False}


def topics(documents):
    rng, labels = np.random.default_rng(0), np.arange(documents) % 3
    words = rng.integers(0, 60, (documents, 15)) + 30 * labels[:, None]
    return [" ".join(f"w{word}" for word in row) for row in words], labels


def test_the_first_member_is_not_swamped_by_smoothing():
    model = tb.TextClassifier("boosted", **TEXTBOOK).fit(["red red blue", "red", "blue green"], list("AAZ"))
    assert model.predict_proba(["red"])[0, 0] == pytest.approx(40 / 47)


def test_without_held_out_gain_the_model_is_its_base_learner():
    texts, labels = topics(150)
    boosted, base = (tb.TextClassifier(method).fit(texts, labels) for method in ("boosted", "multinomial"))
    assert np.array_equal(boosted.predict_proba(texts), base.predict_proba(texts))


@pytest.mark.parametrize("calibrate", [False, True])
def test_boosting_discounts_echoes_and_survives_saving(calibrate, tmp_path):
    options, test = TEXTBOOK | {"calibrate": calibrate}, make_echoes(200, 1)
    assert tb.TextClassifier("multinomial", **options).fit(*make_echoes(400, 0)).score(*test) < 0.9
    tb.TextClassifier("boosted", **options).fit(*make_echoes(400, 0)).save(tmp_path / "m.tbm")
    assert tb.load(tmp_path / "m.tbm").score(*test) > 0.97


def test_a_given_prior_shifts_the_ensemble():
    texts, labels = make_echoes(400, 0)
    even, skewed = (
        tb.TextClassifier("boosted", class_prior=prior, **TEXTBOOK).fit(texts, labels).predict_log_proba(texts)
        for prior in ("uniform", [0.2, 0.8])
    )
    assert np.diff(skewed - even) == pytest.approx(np.full((400, 1), np.log(4)))


def test_document_weights_point_at_wrong_labels_in_the_order_given():
    texts, labels = topics(150)
    wrong = [5, 60, 61, 140]
    labels[wrong] = (labels[wrong] + 1) % 3
    model = tb.TextClassifier("boosted").fit(texts, labels, sample_weight=np.arange(150) >= 3)
    assert sorted(np.argsort(-model.document_weights_)[:4]) == wrong
    assert not model.document_weights_[:3].any()
    assert not hasattr(model.set_params(method="multinomial").fit(texts, labels), "document_weights_")
