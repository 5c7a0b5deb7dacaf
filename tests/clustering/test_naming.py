import pytest

from textbayes.clustering.naming import name_groups
from textbayes.clustering.terms import Lexicon
from textbayes.text.tokens import scan


def names(*samples, query=""):
    tokens = scan([text for sample in samples for text in sample], punctuation=True)
    lexicon = Lexicon.of(tokens, scan([query]).words, ["english"])
    return [[phrase.text for phrase in phrases] for phrases in name_groups(list(samples), lexicon, frozenset())]


@pytest.mark.parametrize(
    ("texts", "label"),
    [
        (["see the Gulf of Mexico in May", "storms on the Gulf of Mexico in winter"], "Gulf of Mexico"),
        (["drive an F-Type", "F-Type prices"], "F-Type"),
        (["install iOS 10.2", "iOS 10.2 bugs"], "iOS 10.2"),
        (["a Children’s Hospital opens", "visit Children’s Hospital"], "Children’s Hospital"),
        (["Crème Brûlée tonight", "easy crème brûlée"], "crème brûlée"),
        (["buy salt. Pepper too, and salt", "salt\npepper", "salt mines"], "salt"),
    ],
)
def test_a_label_is_a_phrase_as_it_was_written(texts, label):
    assert names(texts)[0][0] == label


def test_the_query_stays_only_in_a_name():
    found = names(["an Atari Jaguar", "Atari Jaguar sold"], ["jaguar cubs play", "two jaguar cubs"], query="jaguar")
    assert [phrases[0] for phrases in found] == ["Atari Jaguar", "cubs"]


def test_a_chinese_query_is_not_cut_but_its_characters_serve_in_other_words():
    found = names(["苹果手机发布", "买苹果手机"], ["新鲜水果", "水果上市"], query="苹果")
    assert [phrases[0] for phrases in found] == ["苹果手机", "水果"]


def test_a_phrase_that_other_groups_use_loses():
    found = names(["cheap, guitar", "guitar, cheap"], ["cheap, boat", "boat, cheap"])
    assert [phrases[0] for phrases in found] == ["guitar", "boat"]


def test_no_two_groups_get_the_same_label():
    assert names(["guitar", "guitar"], ["guitars", "guitars, amp"]) == [["guitar"], ["amp"]]


def test_a_group_without_words_has_no_name():
    assert names(["the", "?"], ["", ""]) == [[], []]


@pytest.mark.parametrize(
    ("texts", "label"),
    [
        (["top up failed", "my top-up is late", "cannot top up", "where to top up"], "top up"),
        (["I log in daily", "log in fails", "please log in"], "log in"),
        (["printer is not working", "app not working today"], "not working"),
        (["I don't know why", "we don't know"], "don't know"),
        (["disk I/O is slow", "I/O errors"], "I/O"),
        (["wake up early", "wake me", "wake at six"], "wake"),
    ],
)
def test_a_stop_word_that_nearly_always_completes_a_phrase_stays(texts, label):
    assert names(texts)[0][0] == label


def test_a_name_may_narrow_an_earlier_one():
    found = names(["card lost", "card stolen"], ["a virtual card", "my virtual card"], ["pin", "pin code"] * 4)
    assert [phrases[0] for phrases in found[:2]] == ["card", "virtual card"]
