import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import textbayes as tb
from tests.tickets import TEXTBOOK, fitted, tickets

B = ["red red blue", "red", "blue green"], ["A", "A", "Z"]
METHODS = ["auto", "multinomial", "complement", "bernoulli"]


def first_class(data, query, **settings):
    return tb.TextClassifier(**TEXTBOOK | settings).fit(*data).predict_proba([query])[0, 0]


def topics(sizes, seed=0, words=12, signal=0.25):
    """Documents whose words are each, with chance `signal`, one of their class's own."""
    rng, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)

    def word(label):
        return (
            f"{'wxyz'[label]}{rng.integers(20)}"
            if rng.random() < signal
            else f"{rng.choice([*'wxyzs'])}{rng.integers(20)}"
        )

    return [" ".join(word(label) for _ in range(words)) for label in labels], labels


@pytest.mark.parametrize(
    ("query", "expected"),
    [("red", 40 / 47), ("RED\r\n", 40 / 47), ("red\n", 40 / 47), ("zzz red", 40 / 47), ("", 2 / 3), ("?!", 2 / 3)],
)
def test_the_worked_example(query, expected):
    assert first_class(B, query) == pytest.approx(expected, abs=1e-12)


def test_long_texts_keep_tiny_probabilities():
    model = tb.TextClassifier(**TEXTBOOK).fit(*B)
    assert model.predict_proba(["red " * 100])[0].tolist() == [
        1,
        pytest.approx(1 / (1 + 2 * (20 / 7) ** 100), abs=0, rel=1e-9),
    ]
    assert model.predict_log_proba(["red " * 1000])[0, 1] == pytest.approx(-np.log(2) - 1000 * np.log(20 / 7))


def test_one_letter_and_upper_case_words_count():
    assert first_class((["plan b", "plan c"], ["A", "Z"]), "b") == pytest.approx(2 / 3)
    assert first_class((["INVOICE DUE", "LUNCH NOW"], ["A", "Z"]), "invoice") == pytest.approx(2 / 3)


def test_given_priors_are_used():
    assert first_class(B, "red", class_prior={"Z": 0.9, "A": 0.1}) == pytest.approx(20 / 83)
    assert first_class(B, "red", method="complement") == pytest.approx(20 / 27)
    assert first_class(B, "red", method="complement", class_prior=[2, 1]) == pytest.approx(40 / 47)


def test_the_textbook_model_equals_scikit_learn():
    (texts, labels), weights = topics([40, 30, 20]), np.arange(90) % 4
    kept = [text for text, weight in zip(texts, weights, strict=True) if weight]
    peer = make_pipeline(tb.TextVectorizer(), MultinomialNB()).fit(
        kept, labels[weights > 0], multinomialnb__sample_weight=weights[weights > 0]
    )
    ours = tb.TextClassifier(**TEXTBOOK).fit(texts, labels, weights)
    assert ours.predict_proba(texts) == pytest.approx(peer.predict_proba(texts), abs=1e-10)


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    def test_confidence_and_estimate_match_accuracy(self, method):
        model, (texts, labels) = (
            tb.TextClassifier(method).fit(*topics([400, 300, 200, 100])),
            topics([800, 600, 400, 200], 1),
        )
        probabilities = model.predict_proba(texts)
        accuracy = np.mean(probabilities.argmax(axis=1) == labels)
        assert accuracy > 0.65
        assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)
        assert model.estimate_["accuracy"] == pytest.approx(accuracy, abs=0.04)

    def test_copies_do_not_flatter_the_estimate(self, method):
        texts, labels = topics([100, 100], signal=0)
        model = tb.TextClassifier(method).fit(texts + [text.upper() for text in texts] * 2, np.tile(labels, 3))
        assert model.estimate_["documents"] == 200 and model.estimate_["accuracy"] < 0.62

    @pytest.mark.parametrize("sizes", [(1, 1), (2, 2), (3, 2, 1), (10, 10), (4, 1, 1, 1), (1000, 10)])
    def test_tiny_and_lopsided_samples_learn_every_class(self, method, sizes):
        texts, labels = topics(sizes, signal=0.8)
        assert (tb.TextClassifier(method).fit(texts, labels).predict(texts) == labels).all()

    def test_a_text_with_no_known_word_gets_the_prior(self, method):
        model = tb.TextClassifier(method).fit(*topics([30, 10]))
        assert model.predict_proba(["", "qqq"]) == pytest.approx(np.array([[0.75, 0.25]] * 2))
        assert model.predict_proba([]).shape == (0, 2)

    def test_chinese_needs_no_spaces(self, method):
        assert tb.TextClassifier(method).fit(["我喜欢绿茶", "他在开车"], ["A", "Z"]).predict_proba(["绿茶"])[0, 0] > 0.5

    def test_a_given_prior_shifts_the_odds(self, method):
        texts, labels = topics([30, 30])
        even, tilted = (
            tb.TextClassifier(method, class_prior=p).fit(texts, labels).predict_proba(texts[:3]) for p in (None, [1, 9])
        )
        assert tilted[:, 1] / tilted[:, 0] == pytest.approx(9 * even[:, 1] / even[:, 0])

    def test_the_scale_of_small_weights_does_not_matter(self, method):
        texts, labels = topics([30, 30])
        plain, tiny = (
            tb.TextClassifier(method).fit(texts, labels, np.full(60, w)).predict_proba(texts) for w in (1, 1 / 60)
        )
        assert tiny == pytest.approx(plain, abs=1e-3)


def test_a_rare_class_is_predicted_and_warned_of(caplog):
    model = tb.TextClassifier().fit(["red"] * 5 + ["blue"] * 5 + ["pink"], [*"AAAAAZZZZZM"])
    assert model.predict(["pink"]) == ["M"] and (model.predict_proba(["pink"]) > 0).all()
    assert "Only one example of 'M'" in caplog.text


def test_storage_follows_the_words_that_occur():
    texts = [" ".join(f"w{5 * d + i}" for i in range(5)) for d in range(20_000)]
    tb.TextClassifier().fit(texts[:10], np.arange(10) % 2)
    tracemalloc.start()
    tb.TextClassifier().fit(texts, np.arange(20_000) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ([-1, -1, 7], int),
        ([True, True, False], bool),
        ([1.0, 1.0, 0.5], float),
        (np.array([3, 3, 1], np.uint8), int),
        (pd.Series([2, 2, 1], dtype="Int64"), int),
        (pd.Series(["x", "x", "y"], dtype="category"), str),
        (pl.Series(["007", "007", "NA"]), str),
        (pa.array([5, 5, 6]), int),
        (["1", "1", 2], str),
    ],
)
def test_labels_keep_their_type_through_saving(labels, kind, tmp_path):
    model = tb.TextClassifier().fit(B[0], labels)
    model.save(tmp_path / "m.tbm")
    loaded = tb.load(tmp_path / "m.tbm")
    (answer,) = loaded.predict(["red"]).tolist()
    assert type(answer) is kind and str(answer) == str(labels[0])
    assert loaded.classes_.dtype == model.classes_.dtype


def test_it_works_in_a_grid_search_and_pickles():
    texts, labels = topics([30, 30], signal=0.6)
    search = GridSearchCV(
        tb.TextClassifier(), {"method": METHODS[:2], "ngrams": [1, 2]}, cv=2, error_score="raise"
    ).fit(texts, labels)
    assert search.best_score_ > 0.85
    best = search.best_estimator_
    assert (pickle.loads(pickle.dumps(best)).predict_proba(texts) == best.predict_proba(texts)).all()
    with pytest.raises(NotFittedError):
        clone(best).predict(texts)


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({}, ([], []), "no documents"),
        ({}, (["red"], ["A"]), "only one class"),
        ({}, (["a", "b"], [None, np.nan]), "No document has a label"),
        ({}, (["a", "b"], ["A", "B", "C"]), "2 documents but 3 labels"),
        ({}, (["", " "], ["A", "B"]), "no words"),
        ({}, (["a", "b"], [["A"], ["B", "C"]]), "one label"),
        ({}, (["a"] * 40, np.linspace(0, 1, 40)), "TextRegressor"),
        ({}, (*B, [1, -1, 1]), "sample_weight"),
        ({"method": "svm"}, B, "multinomial"),
        ({"alpha": -1}, B, "negative"),
        ({"class_prior": {"A": 1}}, B, "'Z'"),
        ({"method": "bernoulli", "weighting": "tfidf"}, B, "binary"),
    ],
)
def test_bad_input_names_its_cause(settings, data, message):
    with pytest.raises(tb.TextBayesError, match=message):
        tb.TextClassifier(**settings).fit(*data)


@pytest.mark.parametrize(
    "labels",
    [
        [0, 1, 1, None],
        [0, 1, 1, np.nan],
        [0, 1, 1, ""],
        np.array([0, 1, 1, None]),
        pd.Series([0, 1, 1, None], dtype="Int64"),
        pl.Series([0, 1, 1, None]),
        pa.array([0, 1, 1, None]),
    ],
)
def test_score_skips_unlabelled_documents(labels):
    model, texts = tb.TextClassifier(**TEXTBOOK).fit(B[0], [0, 0, 1]), ["red", "red", "green", "red"]
    assert model.score(texts, labels) == pytest.approx(2 / 3)
    assert model.score(texts, labels, [1, 6, 3, 9]) == pytest.approx(0.4)
    with pytest.raises(tb.TextBayesError, match="nothing to score"):
        model.score(texts[3:], labels[3:])


@pytest.mark.parametrize("labels", [[(0, 1), (0, 1), (1, 1)], [b"a", b"a", b"z"]])
def test_labels_that_would_not_load_are_not_saved(labels, tmp_path):
    with pytest.raises(tb.TextBayesError, match="Can't save the label"):
        tb.TextClassifier().fit(B[0], labels).save(tmp_path / "m.tbm")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("classes", [[0, 1], np.arange(2), [False, True], [0.5, 1.5], np.array(["0", "1"])])
def test_the_keys_of_settings_come_back_as_labels(classes, tmp_path):
    a, z = classes
    settings = {"class_prior": {a: 0.1, z: 0.9}, "seeds": {a: ["red"], z: ["green"]}}
    model = tb.TextClassifier(**settings).fit(B[0], [a, a, z])
    model.save(tmp_path / "m.tbm")
    loaded = tb.load(tmp_path / "m.tbm")
    assert loaded.get_params() == model.get_params()
    assert clone(loaded).fit(B[0], [a, a, z]).predict_proba(B[0]) == pytest.approx(model.predict_proba(B[0]))


def test_a_min_df_of_one_as_a_float_means_every_document(tmp_path):
    texts = ["a b", "a a c", "a b c"]
    assert tb.TextVectorizer(min_df=1.0).fit(texts).vocabulary_ == {"a": 0}
    tb.TextClassifier(**TEXTBOOK, min_df=1.0).fit(texts, B[1]).save(tmp_path / "m.tbm")
    loaded = tb.load(tmp_path / "m.tbm")
    assert loaded.model_.vocabulary.names() == ["a"] and repr(loaded.min_df) == "1.0"


def test_a_min_df_of_one_on_the_command_line_means_one_document(run, tmp_path):
    (tmp_path / "a.csv").write_text("text,label\na b,A\na c,Z\n")
    run("train", tmp_path / "a.csv", "--method", "multinomial", "--min-df", "1", "-o", tmp_path / "m.tbm")
    assert tb.load(tmp_path / "m.tbm").model_.vocabulary.count(["a b c"]).values.tolist() == [1, 1, 1]


def test_arrow_tables_of_one_column_are_columns():
    assert first_class([pa.table({"x": column}) for column in B], "red") == first_class(B, "red")
    with pytest.raises(tb.TextBayesError, match="one column of texts"):
        tb.TextClassifier().fit(pa.table({"x": B[0], "y": B[1]}), B[1])


def test_weights_and_precisions_must_be_numbers():
    with pytest.raises(tb.TextBayesError, match=r"such as 0\.95, not '0\.9'"):
        tb.TextClassifier().fit(*B).classify(["red"], min_precision="0.9")
    with pytest.raises(tb.TextBayesError, match="sample_weight needs"):
        tb.TextClassifier().fit(*B, sample_weight=["a"] * 3)


@pytest.mark.parametrize("method", ["auto", "multinomial", "boosted"])
def test_unlabelled_documents_without_words_change_nothing(method):
    plain = tb.TextClassifier(method).fit(*B)
    padded = tb.TextClassifier(method).fit(["", *B[0], " ?! "], [None, *B[1], None])
    assert (padded.predict_proba(B[0]) == plain.predict_proba(B[0])).all()
    assert tb.inspect(padded) == tb.inspect(plain)
    if method == "boosted":
        assert padded.document_weights_.tolist() == [0, *plain.document_weights_, 0]


@pytest.mark.parametrize(
    "names, classes", [((" a", "z "), ("A", "Z")), (("0", "1"), (0, 1)), (("0", "1"), (0.0, 1.0)), ((0, 1), ("0", "1"))]
)
def test_seed_classes_take_the_spelling_of_the_labels(names, classes):
    texts, labels = [*B[0], "green sea"], [classes[0], *classes, None]
    model, exact = (tb.TextClassifier(seeds={a: "red", z: "green"}).fit(texts, labels) for a, z in (names, classes))
    assert model.classes_.tolist() == list(classes) and tb.inspect(model) == tb.inspect(exact)
    assert (model.predict_proba(texts) == exact.predict_proba(texts)).all()


def test_named_seeds_with_numbered_labels_are_refused():
    with pytest.raises(tb.TextBayesError, match="'A', but the labels are of another type, such as 0"):
        tb.TextClassifier(seeds={"A": ["red"], "Z": ["green"]}).fit(B[0], [0, 0, 1])


def test_seeds_without_any_words_to_mark_are_refused():
    with pytest.raises(tb.TextBayesError, match="no words"):
        tb.TextClassifier(seeds={"A": ["red"], "Z": ["green"]}).fit(["", ""])


def test_seeds_are_stemmed_as_the_texts_are():
    texts = ["he runs fast", "run far", "bank loan", "banking rate"]
    model = tb.TextClassifier(seeds={"a": ["running"], "b": ["banks"]}, stem="english").fit(texts)
    assert model.predict(texts).tolist() == ["a", "a", "b", "b"]


def test_two_classes_with_the_same_seeds_are_refused():
    with pytest.raises(tb.TextBayesError, match="'A' and 'Z' have the same seeds"):
        tb.TextClassifier(seeds={"A": ["red"], "Z": ["Red!"]}).fit(B[0])
    shared = tb.TextClassifier(seeds={"A": ["red", "blue"], "Z": ["green", "blue"]}).fit(B[0])
    assert shared.predict(["red", "green"]).tolist() == ["A", "Z"]


def test_a_chosen_class_is_explained_against_the_likeliest_other():
    model, texts = fitted(), tickets("test")[0]
    logs, billing = model.predict_log_proba(texts), model.classes_.tolist().index("billing")
    for found, row in zip(model.explain(texts, label="Billing"), logs, strict=True):
        assert found.label == "billing" != found.rival
        assert found.score == pytest.approx(row[billing] - np.delete(row, billing).max())
        amounts = [term.amount for term in found.words_for + found.words_against]
        assert found.baseline + sum(amounts) + found.rest == pytest.approx(found.score)
    with pytest.raises(tb.TextBayesError, match=r"no class 'gifts'\. It has 'account'"):
        model.explain(texts, label="gifts")


def test_a_model_is_saved_to_and_loaded_from_a_file_object():
    texts, labels = tickets("test")
    for model in fitted(), tb.TextRegressor().fit(texts, list(map(len, labels))):
        model.save(file := io.BytesIO())
        assert tb.load(io.BytesIO(file.getvalue())).predict(texts).tolist() == model.predict(texts).tolist()
