import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textbayes as tb
from tests.tickets import corpus_b, fitted, tickets
from textbayes.models.explanation import highlight
from textbayes.models.reasons import Term, terms_text
from textbayes.text.occurrences import occurrences
from textbayes.text.tokens import Tokenizer
from textbayes.text.vocabulary import Vocabulary
from textbayes.training.methods import METHODS

ODD = [
    "",
    "?!",
    "zzqx",
    "<html><body><p>My <b>card</b> was charged twice</p></body></html>",
    "Ünknown ½ card 卡片 \ud800 card",
]
SETTINGS = [
    *({"method": method} for method in METHODS),
    {"ngrams": 3, "char_ngrams": (2, 4)},
    {"stem": "english", "stop_words": "english"},
    {"method": "multinomial", "weighting": "binary", "calibrate": False, "min_df": 2},
]


def listed_total(explanation):
    return sum(amount for _, amount in explanation.words_for + explanation.words_against)


def test_amounts_are_log_likelihood_ratios():
    (found,) = corpus_b().explain(["Red green zzz RED"])
    assert (found.label, found.rival) == ("A", "Z")
    assert found.baseline == pytest.approx(math.log(2))
    assert found.words_for == [("red", pytest.approx(2 * math.log(20 / 7)))]
    assert found.words_against == [("green", pytest.approx(math.log(5 / 14)))]
    assert "red (+2.10)" in str(found)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_the_words_add_up_to_the_log_odds(settings):
    assert_adds_up(fitted(**settings))


@pytest.mark.parametrize("labelled", [0, 40])
def test_they_add_up_with_seeds_and_unlabelled_documents(labelled):
    texts, labels = tickets("train")
    seeds = None if labelled else {"billing": ["invoice", "card"], "account": ["password"], "shipping": ["parcel"]}
    assert_adds_up(tb.TextClassifier(seeds=seeds).fit(texts, labels[:labelled] + [None] * (200 - labelled)))


def assert_adds_up(model):
    texts = tickets("test")[0] + ODD
    logs = np.sort(model.predict_log_proba(texts))
    found = model.explain(texts, words=None)
    assert [one.label for one in found] == model.predict(texts).tolist()
    assert [one.score for one in found] == pytest.approx(logs[:, -1] - logs[:, -2], abs=1e-9)
    assert [one.baseline + listed_total(one) for one in found] == pytest.approx([one.score for one in found], abs=1e-9)


def test_words_that_are_not_listed_are_in_the_rest():
    texts = tickets("test")[0]
    for short, whole in zip(fitted().explain(texts, words=2), fitted().explain(texts, words=None), strict=True):
        assert (short.words_for, short.words_against) == (whole.words_for[:2], whole.words_against[:2])
        assert short.baseline + listed_total(short) + short.rest == pytest.approx(short.score)


def test_pieces_are_credited_to_the_word_that_holds_them():
    (found,) = fitted(char_ngrams=4).explain(["Passwordd"])
    assert (found.label, [text for text, _ in found.words_for], found.words_against) == ("account", ["passwordd"], [])


def test_terms_are_shown_as_written_and_not_as_stems():
    (found,) = fitted(stem="english").explain(["INVOICES"])
    assert found.words_for[0].text == "invoices"


def test_chinese_pairs_are_terms():
    model = tb.TextClassifier("multinomial").fit(
        ["我喜欢绿茶", "绿茶很好", "他在开车", "开车很快"], ["A", "A", "Z", "Z"]
    )
    (found,) = model.explain(["绿茶"])
    assert {text for text, _ in found.words_for} == {"绿", "茶", "绿茶"}


@given(
    st.lists(st.text("ab c.猫水", max_size=12), min_size=1, max_size=5),
    st.sampled_from(
        [{}, {"ngrams": 3, "punctuation": True}, {"ngrams": 2, "char_ngrams": (1, 3), "stop_words": ["a"]}]
    ),
)
def test_occurrences_are_what_the_vocabulary_counts(texts, settings):
    tokenizer = Tokenizer.of(**settings)
    vocabulary = Vocabulary.learn(["a b ab. c ab 猫水猫 b c", *texts[::2]], tokenizer).vocabulary
    vocabulary = vocabulary.select(np.arange(len(vocabulary)) % 4 != 1)
    tokens = tokenizer.scan(texts)
    found, counted = occurrences(vocabulary, tokens), np.zeros((len(texts), len(vocabulary)))
    np.add.at(counted, (np.searchsorted(tokens.bounds, found.firsts, "right") - 1, found.columns), 1)
    assert (counted == vocabulary.count(texts).dense()).all()


@pytest.mark.parametrize("text", ["I was charged twice, café… ½ the card fee!", "", "  card  "])
def test_highlights_keep_the_text_and_the_total(text):
    model, (found,) = fitted().model_, fitted().explain([text])
    stretches = highlight(model, text, model.labels.index(found.label), model.labels.index(found.rival))
    assert "".join(text for text, _ in stretches) == text
    assert sum(amount for _, amount in stretches) == pytest.approx(found.score - found.baseline)


def test_punctuation_is_quoted_in_a_list():
    assert terms_text([Term("my card", 1), Term(", please", -0.5)]) == "my card (+1.00), “, please” (-0.50)"


@pytest.mark.parametrize("estimator", [tb.TextClassifier, tb.TextRegressor])
def test_printed_explanations_show_their_words(estimator):
    model = estimator().fit(["good", "very good", "bad", "very bad"], [1, 1, 0, 0])
    printed = str(model.explain(["good", "bad"]))
    assert "good (" in printed and "bad (" in printed
