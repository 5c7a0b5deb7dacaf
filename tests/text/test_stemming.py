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
