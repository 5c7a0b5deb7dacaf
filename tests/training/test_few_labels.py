import gzip
import json

import numpy as np
import pytest

import textbayes as tb
from tests.topics import first_labels, topic_corpus
from textbayes.training import em_features as features
from textbayes.training import em_runs, few_labels

WORDS = {"char_ngrams": None}  # Pieces of the made-up words would give their class away.
TEXTS, LABELS = topic_corpus([120] * 4)
TEST = topic_corpus([50] * 4, seed=1)


def fitted(texts, labels, **settings):
    return tb.TextClassifier(**WORDS, **settings).fit(texts, labels)


def report(model):
    return model.model_.training.chosen["em"]


def test_one_label_a_class_is_enough_and_its_accuracy_is_unknown():
    model = fitted(TEXTS, first_labels(LABELS, 1))
    assert model.score(*TEST) > 0.95 > 0.6 > fitted(TEXTS, first_labels(LABELS, 1), em="off").score(*TEST)
    assert model.estimate_ is None


@pytest.mark.parametrize("guidance", ["one label", "one label and five", "seeds"])
def test_untested_classes_are_confident_only_where_the_pool_bears_them_out(guidance):
    def confident_part(own):
        texts, labels = topic_corpus([400] * 2, own=own)
        if guidance == "seeds":
            texts[::10] = [f"seed{labels[row]} {texts[row]}" for row in range(0, len(texts), 10)]
            model = fitted(texts, None, seeds={"c0": "seedc0", "c1": "seedc1"})
        else:
            model = fitted(texts, first_labels(labels, 1 if guidance == "one label" else [1, 5]))
        return np.mean(model.predict_proba(topic_corpus([100] * 2, seed=1, own=own)[0]).max(axis=1) >= 0.9)

    assert confident_part(own=0.7) > 0.3
    assert confident_part(own=0) == 0


def test_without_a_pool_one_label_never_makes_an_answer_sure():
    shown = [0, *range(120, 125)]
    model = fitted([TEXTS[row] for row in shown], LABELS[shown])
    assert model.predict_proba(TEXTS).max() < 0.9


def test_a_ceiling_keeps_the_answers_and_explanations_and_is_saved(tmp_path):
    texts, labels = topic_corpus([150, 60, 30], own=0.25)
    model = fitted(texts, first_labels(labels, 1))
    model.save(tmp_path / "model.tbm")
    probabilities = tb.load(tmp_path / "model.tbm").predict_proba(texts)
    (scored,) = model.model_.map(texts, lambda scored: scored)
    uncapped = model.model_.head.calibration.probabilities(scored.scores)
    assert np.array_equal(probabilities.argmax(axis=1), uncapped.argmax(axis=1))
    assert probabilities.max() < uncapped.max() - 0.05
    for why, (second, first) in zip(model.explain(texts), np.sort(probabilities)[:, -2:], strict=True):
        total = why.baseline + why.rest + sum(term.amount for term in why.words_for + why.words_against)
        assert total == pytest.approx(np.log(first / second), abs=1e-5)


def test_a_few_labels_give_a_wide_interval_and_modest_confidence():
    tests, truth = topic_corpus([150] * 3, seed=99, length=8, own=0.3)
    held, gaps = [], []
    for seed in range(10):
        texts, labels = topic_corpus([150] * 3, seed, length=8, own=0.3)
        model = fitted(texts, first_labels(labels, 4))
        (low, high), real = model.estimate_["interval"], model.score(tests, truth)
        assert high - low > 0.15
        held.append(low < real < high)
        gaps.append(model.predict_proba(tests).max(axis=1).mean() - real)
    assert sum(held) >= 8 and abs(np.mean(gaps)) < 0.15


def test_labels_that_mean_nothing_are_not_believed():
    random, shown = np.random.default_rng(0), np.arange(len(TEXTS)) % 8 == 0
    models = [fitted(TEXTS, np.where(shown, random.choice(["x", "y"], len(TEXTS)), None)) for _ in range(6)]
    assert np.mean([model.estimate_["accuracy"] for model in models]) == pytest.approx(0.5, abs=0.07)
    assert np.mean([model.predict_proba(TEST[0]).max(axis=1) for model in models]) < 0.7


def test_it_keeps_to_the_labels_where_the_topics_are_not_the_classes():
    random = np.random.default_rng(0)
    moods, test_moods = random.choice(["good", "bad"], len(TEXTS)), random.choice(["good", "bad"], len(TEST[0]))
    model = fitted(np.char.add(np.char.add(moods, " "), TEXTS), np.where(np.arange(len(TEXTS)) % 6, None, moods))
    assert model.score(np.char.add(np.char.add(test_moods, " "), TEST[0]), test_moods) > 0.93


def test_class_sizes_come_from_the_pool_and_not_from_the_labels():
    texts, labels = topic_corpus([400, 60, 60])
    model = fitted(texts, first_labels(labels, [3, 20, 20]))
    assert model.score(*topic_corpus([200, 30, 30], seed=1)) > 0.95
    assert model.predict(["nothing known"]).tolist() == ["c0"]


def test_a_given_class_prior_replaces_that_of_the_pool():
    model = fitted(TEXTS, first_labels(LABELS, 3), class_prior=[1, 1, 50, 1])
    assert model.predict(["any1 any2"]).tolist() == ["c2"]


def test_other_topics_in_the_pool_do_little_harm():
    texts, labels = topic_corpus([100] * 6)
    assert fitted(texts, first_labels(labels, [5, 5, 5, 0, 0, 0])).score(*topic_corpus([50] * 3, seed=1)) > 0.95


def test_150_classes():
    texts, labels = topic_corpus([20] * 150, length=24, own=0.8)
    assert fitted(texts, first_labels(labels, 2), ngrams=1).score(*topic_corpus([2] * 150, seed=1)) > 0.95


def test_a_few_empty_cells_among_many_labels_run_no_em():
    model = fitted(TEXTS, first_labels(LABELS, 118))
    assert report(model)["kind"] == "off"
    assert model.score(*TEST) > 0.95


@pytest.mark.parametrize("pool", [["red"], ["", "?"], ["zzz"] * 5, ["red red blue", "blue green"], ["the", "of"]])
@pytest.mark.parametrize("repeats", [1, 2])
def test_tiny_pools(pool, repeats):
    texts = ["red red blue", "green leaf", "red rose", "green grass"][: 2 * repeats]
    model = fitted(texts + pool, ["A", "Z"] * repeats + [None] * len(pool))
    assert model.predict(["red", "green"]).tolist() == ["A", "Z"]
    assert model.predict_proba(["red"]).max() < 0.999


def test_the_order_of_the_documents_does_not_matter():
    labels, order = first_labels(LABELS, 3), np.random.default_rng(0).permutation(len(TEXTS))
    shuffled = fitted(np.array(TEXTS)[order], labels[order])
    assert shuffled.predict_proba(TEST[0]) == pytest.approx(fitted(TEXTS, labels).predict_proba(TEST[0]), abs=0.01)


def test_a_pool_past_the_budgets_is_still_learned_from(monkeypatch):
    monkeypatch.setattr(em_runs, "_MOST_SEARCHED", 3000)
    monkeypatch.setattr(features, "MOST_WEIGHTS", 1)
    assert fitted(TEXTS, first_labels(LABELS, 3), ngrams=3).score(*TEST) > 0.95


@pytest.mark.parametrize("method", ["auto", "complement", "bernoulli", "tan", "boosted"])
def test_every_method_gains_and_is_saved_and_explained_exactly(method, tmp_path):
    model = fitted(TEXTS, first_labels(LABELS, 3), method=method)
    without_em = fitted(TEXTS, first_labels(LABELS, 3), method=method, em="off")
    assert report(model)["gain"] > 0
    assert model.score(*TEST) > max(0.9, without_em.score(*TEST) + 0.15)
    model.save(tmp_path / "few.tbm")
    assert np.array_equal(tb.load(tmp_path / "few.tbm").predict_proba(TEST[0]), model.predict_proba(TEST[0]))
    counts = model.model_.vocabulary.count(["", *TEST[0][:5]])
    scores, direction = model.model_.scores("words", counts), np.tile([1.0, -1, 0, 0], (6, 1))
    parts = sum(view.contributions(counts, direction) for view in model.model_.views["words"])
    assert counts.with_values(parts).row_sums() == pytest.approx((scores - scores[0]) @ direction[0])


def test_seeds_alone():
    model = fitted(TEXTS, None, seeds={f"c{c}": f"c{c}w0" for c in range(4)})
    assert model.score(*TEST) > 0.95
    assert model.estimate_ is None


def test_a_seed_that_marks_nothing_gets_the_topic_that_is_left():
    assert fitted(TEXTS, None, seeds={"c0": "c0w0", "c1": "c1w0", "c2": "c2w0", "c3": "any0"}).score(*TEST) > 0.95


def test_seeds_and_labels_may_each_cover_some_of_the_classes():
    model = fitted(TEXTS, first_labels(LABELS, [3, 3, 0, 0]), seeds={"c2": ["c2w0"], "c3": ["c3w0"]})
    assert model.score(*TEST) > 0.95
    assert model.estimate_ is None


def test_seeds_in_a_handful_of_documents():
    texts = ["the match was won", "a late goal in the match", "the bank cut rates", "shares of the bank fell"]
    model = tb.TextClassifier(seeds={"sport": ["match"], "money": ["bank"]}).fit(texts)
    assert model.predict(["a match", "a goal", "my bank", "rates fell"]).tolist() == [
        "sport",
        "sport",
        "money",
        "money",
    ]


def test_20_newsgroups_from_five_labels_a_class(data):
    with gzip.open(data / "corpora/20newsgroups/train.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    texts, labels = [row["text"] for row in rows], np.array([row["label"] for row in rows])
    model = tb.TextClassifier().fit(texts[::2], first_labels(labels[::2], 5))
    assert model.score(texts[1::6], labels[1::6]) > 0.7


@pytest.mark.parametrize("heavy", [1e-9, 50, 1e30])
def test_sample_weights_of_any_size(heavy):
    labels = first_labels(LABELS, 4)
    model = tb.TextClassifier(**WORDS).fit(TEXTS, labels, sample_weight=np.full(len(TEXTS), heavy))
    assert model.score(*TEST) > 0.95


def test_past_the_limit_em_is_skipped_or_refused(monkeypatch):
    monkeypatch.setattr(few_labels, "MOST_RESPONSIBILITIES", 10)
    assert report(fitted(TEXTS, first_labels(LABELS, 3)))["kind"] == "off"
    with pytest.raises(tb.TextBayesError, match="the limit is 20"):
        fitted(TEXTS, first_labels(LABELS, 3), em="guarded")


def test_held_out_documents_of_one_class_are_no_evidence():
    texts, labels = topic_corpus([100, 100])
    model = fitted(texts, first_labels(labels, [1, 9]))
    assert model.estimate_ is None
    assert model.score(texts, labels) > 0.95


def test_a_pool_whose_topics_are_not_the_classes_costs_little():
    """Each text is mostly on one of three uneven topics, and has two words of its class, which is independent."""
    random = np.random.default_rng(0)
    labels, topics = random.integers(3, size=1800), random.choice(3, 1800, p=[0.7, 0.2, 0.1])
    marked = np.where(random.random((1800, 2)) < 0.6, labels[:, None], random.integers(3, size=(1800, 2)))
    texts = [
        " ".join(
            [*(f"k{c}x{random.integers(8)}" for c in own), *(f"t{topic}x{w}" for w in random.integers(60, size=25))]
        )
        for own, topic in zip(marked, topics, strict=True)
    ]
    model = fitted(texts[:1000], [*labels[:200].tolist(), *[None] * 800])
    alone = fitted(texts[:200], labels[:200])
    assert model.score(texts[1000:], labels[1000:]) > alone.score(texts[1000:], labels[1000:]) - 0.02
    assert np.bincount(model.predict(texts[1000:])).min() > 800 / 5
