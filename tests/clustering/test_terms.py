import pytest

from textbayes.clustering.terms import COMMON, CONTENT, QUERY, STOP, Lexicon, count_terms
from textbayes.text.tokens import scan


def read(texts, query="", languages=("english",)):
    tokens = scan(texts, punctuation=True)
    return tokens, Lexicon.of(tokens, scan([query]).words, list(languages), from_web=True)


@pytest.mark.parametrize("text", ["city cities", "box boxes", "race races raced racing", "build building buildings"])
def test_english_forms_share_a_stem(text):
    assert len(set(read([text])[1].stems)) == 1


def test_an_ending_stays_without_its_base():
    assert len(set(read(["ring red r string bass mars"])[1].stems)) == 6


def test_roles():
    tokens, lexicon = read(["The jaguars, pages © prey"], query="jaguar")
    assert lexicon.roles[tokens.ids].tolist() == [STOP, QUERY, STOP, COMMON, STOP, CONTENT]


def test_the_query_outranks_a_minor_languages_stop_words():
    tokens, lexicon = read(["de la plata"], query="la plata", languages=["english", "spanish"])
    assert lexicon.roles[tokens.ids].tolist() == [STOP, QUERY, QUERY]


def test_pairs_cross_neither_stop_words_nor_punctuation_nor_documents():
    counts, weights = count_terms(*read(["red fox of den, red fox", "cub"]), short=True)
    first, second = (sorted((weights[term], row[term]) for term in row.nonzero()[0]) for row in counts.dense())
    assert first == [(0.5, 2), (1, 1), (1, 2), (1, 2)]
    assert second == [(1, 1)]


def test_unspaced_text_always_has_pairs():
    counts, _ = count_terms(*read(["red fox", "绿茶"]), short=False)
    assert counts.row_sums().tolist() == [2, 3]
