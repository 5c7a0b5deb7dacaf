from pathlib import Path

import pytest
from nltk.stem.snowball import SnowballStemmer

import textbayes as tb
from textbayes.text.stemming import stemmer


def test_an_arabic_stem_does_not_depend_on_earlier_words():
    words = ["اخذه", "دفعوا", "كتبها", "ذهبوا", "الكتاب", "يدرسون"]
    stemmer.cache_clear()
    assert list(map(stemmer("arabic"), words)) == [SnowballStemmer("arabic").stem(word) for word in words]


@pytest.mark.parametrize("cedilla", ["informaţiile", "româneşti", "plăteşte", "CONDIŢIILOR"])
def test_both_romanian_spellings_have_one_stem(cedilla):
    comma = cedilla.translate(str.maketrans("şţŞŢ", "șțȘȚ"))
    names = tb.TextVectorizer(stem="romanian").fit([comma, cedilla]).get_feature_names_out()
    assert names.tolist() == [SnowballStemmer("romanian").stem(cedilla)]


def test_an_old_model_keeps_its_stemmer_when_it_is_updated_and_saved_again(tmp_path):
    model = tb.load(Path(__file__).parents[1] / "saved/format-1-stemmed/romanian.tbm")
    model.partial_fit(["coletul"], ["shipping"]).save(tmp_path / "again.tbm")
    again = tb.load(tmp_path / "again.tbm")
    assert [term.text for term in again.explain(["informațiile"])[0].words_for] == ["informațiile"]
    assert again.get_params()["stem"] == "romanian"
