import pytest

from textbayes.clustering.language import is_stop_word, languages_of
from textbayes.text.stemming import LANGUAGES
from textbayes.text.stop_words import LISTS
from textbayes.text.tokens import scan

SENTENCES = {
    "arabic": "ذهب الولد إلى المدرسة في الصباح مع أخيه",
    "chinese": "这是我的猫，它在睡觉",
    "danish": "Hun blev glad efter mødet, men hvad sagde han af nyt om noget",
    "dutch": "Het is een huis met een tuin voor de kinderen",
    "english": "The cat sat on a mat in Los Angeles",
    "finnish": "Hän sanoi että talo on vanha mutta se ei ole kallis",
    "french": "Le chat est dans la maison avec les enfants",
    "german": "Der Hund ist mit dem Kind auf der Straße",
    "hungarian": "Az a ház nagyon szép és nem drága",
    "italian": "Il gatto è nella casa della nonna che dorme",
    "norwegian": "Hun ble glad etter møtet, men hva sa han om noe å gjøre",
    "portuguese": "O gato não está em casa com uma criança",
    "romanian": "Pisica este în casă și doarme pe un scaun",
    "russian": "Кошка спит на диване, и это очень мило",
    "spanish": "El gato está en la casa con los niños y una niña",
    "swedish": "Katten är inte hemma och jag vill att den kommer",
}


def test_every_stemmer_has_stop_words():
    assert set(LISTS) == {*LANGUAGES, "chinese"} == set(SENTENCES)


@pytest.mark.parametrize("language", SENTENCES)
def test_a_sentence_tells_its_language(language):
    assert languages_of(scan([SENTENCES[language]]))[0] == language


@pytest.mark.parametrize("text", ["", "bass guitar", "Los Angeles", "die casting"])
def test_english_is_assumed_without_evidence(text):
    assert languages_of(scan([text] * 5)) == ["english"]


def test_a_mixed_list_has_the_stop_words_of_both_languages():
    languages = languages_of(scan([SENTENCES["english"]] * 3 + [SENTENCES["german"]]))
    assert languages == ["english", "german"]
    assert is_stop_word(scan(["dem hund les the"]).words, languages).tolist() == [True, False, False, True]
