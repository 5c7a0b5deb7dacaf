import pickle

import pytest

import textbayes as tb
from tests.large import make_corpus

TEXTS, LABELS = make_corpus(60)


@pytest.mark.parametrize("method", ["auto", "multinomial", "bernoulli", "tan", "boosted"])
def test_using_a_model_leaves_its_pickle_as_it_was(method):
    model = tb.TextClassifier(method, stop_words=["w1"]).fit(TEXTS, LABELS)
    before = pickle.dumps(model)
    expected = model.predict_proba(TEXTS)
    model.explain(TEXTS[:2])
    model.classify(TEXTS[:2])
    assert pickle.dumps(model) == before
    assert (pickle.loads(before).predict_proba(TEXTS) == expected).all()
