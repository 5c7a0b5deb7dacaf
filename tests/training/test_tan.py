import json

import numpy as np
import pytest
from scipy.special import softmax

import textbayes as tb
from textbayes.learners.tan import tree as tan


def draw(documents, seed=0):
    """In class "same", `left` and `right` come together or not at all. Neither says anything alone."""
    rng = np.random.default_rng(seed)
    left, right = rng.random((2, documents)) < 0.5
    noise = rng.integers(0, 30, (documents, 5))
    texts = [
        "the " + "left " * int(a) + "right " * int(b) + " ".join(f"w{word}" for word in words)
        for a, b, words in zip(left, right, noise, strict=True)
    ]
    return texts, np.where(left == right, "same", "different")


@pytest.fixture(scope="module")
def model():
    return tb.TextClassifier("tan").fit(*draw(300))


def test_tan_learns_a_pair_of_words_that_naive_bayes_cannot(model):
    assert model.score(*draw(200, 1)) > 0.95
    assert tb.TextClassifier("bernoulli", ngrams=1).fit(*draw(300)).score(*draw(200, 1)) < 0.65
    assert model.estimate_["accuracy"] > 0.95


def test_the_tree_is_readable(model):
    arcs = model.arcs()
    assert {arcs[0].parent, arcs[0].child} == {"left", "right"}
    assert arcs[0].weight == pytest.approx(np.log(2), abs=0.02)
    assert len(arcs) == model.to_dot().count("->") == 32


def test_the_forest_keeps_only_the_arc_that_pays():
    (arc,) = tb.TextClassifier("tan-forest").fit(*draw(300)).arcs()
    assert {arc.parent, arc.child} == {"left", "right"}


def test_words_are_chosen_by_information_and_not_by_frequency():
    texts = ["the a of goal", "the of a", "the of a bank", "the a of bank", "goal of the a"]
    model = tb.TextClassifier("tan", max_features=2).fit(texts, list("SSMMS"))
    assert sorted(model.arcs()[0][:2]) == ["bank", "goal"]


def test_the_commands_train_classify_and_inspect(run, tmp_path):
    source, model = tmp_path / "pairs.csv", tmp_path / "m.tbm"
    source.write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in zip(*draw(200), strict=True)))
    assert run("train", source, "-o", model, "--method", "tan", "--max-features", 40).exit_code == 0
    answer = json.loads(run("classify", model, "--explain", "--json", input="left right w1\n").stdout)
    assert answer["label"] == "same"
    assert run("inspect", model).exit_code == 0


def test_a_saved_model_predicts_and_reads_the_same(model, tmp_path):
    model.save(tmp_path / "m.tbm")
    loaded, (texts, _) = tb.load(tmp_path / "m.tbm"), draw(20, 1)
    assert np.array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert loaded.arcs() == model.arcs()


def test_held_out_scores_are_not_fooled_by_copies_or_by_the_choice_of_words():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in words) for words in rng.integers(0, 500, (200, 30))]
    model = tb.TextClassifier("tan", max_features=40).fit(texts * 3, list("AB") * 300)
    assert model.estimate_["accuracy"] < 0.62
    assert model.predict_proba(texts).max(axis=1).mean() < 0.7


def test_weights_count_as_repeats_and_a_given_prior_is_used():
    (texts, labels), weights = draw(60), np.arange(60) % 3
    repeated = tb.TextClassifier("tan", max_features=50, calibrate=False, class_prior="uniform")
    repeated.fit(np.repeat(texts, weights), labels.repeat(weights))
    weighted = tb.TextClassifier("tan", max_features=50, calibrate=False, class_prior=[0.9, 0.1])
    weighted.fit(texts, labels, weights)
    expected = softmax(repeated.predict_log_proba(texts) + np.log([0.9, 0.1]), axis=1)
    assert weighted.predict_proba(texts) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["tan", "tan-forest", "boosted"])
@pytest.mark.parametrize(
    "texts, labels",
    [
        (["red", "blue"], "AZ"),
        (["red red blue", "red", "blue green"], "AAZ"),
        (["red"] * 5 + ["blue"] * 5 + ["pink"], "AAAAAZZZZZM"),
        (["red", "red car", "red hat", "blue", "blue sky", "?!"], "AAAZZZ"),
    ],
)
def test_a_tiny_corpus_is_learned(method, texts, labels):
    model = tb.TextClassifier(method).fit(texts, list(labels))
    assert model.predict(texts[:-1]).tolist() == list(labels[:-1])
    assert (model.predict_proba([*texts, "", "zzz"]) > 0).all()


@pytest.mark.parametrize("method", ["tan", "bernoulli"])
def test_the_network_has_the_uncalibrated_posteriors(method):
    (texts, labels), options = draw(80), {"ngrams": 1, "alpha": 0.5, "class_prior": [0.3, 0.7]}
    raw = tb.TextClassifier(method, calibrate=False, **options).fit(texts, labels)
    for network in raw.to_network(), tb.TextClassifier(method, **options).fit(texts, labels).to_network():
        words = network.variables[1:]
        cases = [{word: "present" if word in text.split() else "absent" for word in words} for text in texts]
        assert network.batch_marginals(cases)["class"] == pytest.approx(raw.predict_proba(texts))


def test_bernoulli_on_a_matrix_converts_too():
    counts, labels = np.random.default_rng(0).poisson(0.7, (40, 6)), np.arange(40) % 3
    model = tb.NaiveBayes("bernoulli", calibrate=False).fit(counts, labels)
    cases = [{i: "present" if count else "absent" for i, count in enumerate(row)} for row in counts]
    assert model.to_network().batch_marginals(cases)["class"] == pytest.approx(model.predict_proba(counts))


def test_other_methods_have_no_network():
    with pytest.raises(tb.TextBayesError, match="Use the method tan or bernoulli"):
        tb.TextClassifier("multinomial").fit(*draw(20)).to_network()


@pytest.mark.parametrize(
    "options, message",
    [
        ({"max_features": 25}, "at most 20, not 25"),
        ({"max_features": 0}, "max_features must be a whole number"),
        ({"weighting": "tfidf"}, "Choose from: auto, binary"),
        ({"alpha": 0}, "alpha must be a positive"),
    ],
)
def test_bad_options_are_refused(options, message, monkeypatch):
    monkeypatch.setattr(tan, "MAX_FEATURES", 20)
    with pytest.raises(tb.TextBayesError, match=message):
        tb.TextClassifier("tan", **options).fit(*draw(50))
