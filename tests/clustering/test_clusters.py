import gzip
import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import textbayes as tb
from tests.tickets import CORPORA
from textbayes.reports.model_report import inspection_text
from textbayes.text.stop_words import stop_list

S = ["bass guitar strings", "bass guitar amp", "bass lake fishing", "bass lake boat"]
JAGUAR = json.loads((CORPORA / "jaguar.json").read_text())["results"]


def groups(found):
    return {cluster.label: cluster.members for cluster in found.clusters}


def by_text(found, texts):
    return [(cluster.label, sorted(str(texts[member]) for member in cluster.members)) for cluster in found.clusters]


def numbers(found):
    return [label or f"alone {position}" for position, label in enumerate(found.labels())]


def crawl(size, topics=4, subtopics=3):
    """Texts that mix words of a topic, of one of its subtopics and of the whole collection."""
    rng = np.random.default_rng(0)
    topic, subtopic = rng.integers(topics, size=size), rng.integers(subtopics, size=size)
    texts = [
        " ".join(
            rng.permutation(
                [
                    f"{kind}w{word}"
                    for kind in (f"t{t}", f"t{t}", f"t{t}s{s}", "all")
                    for word in rng.integers(25, size=5)
                ]
            )
        )
        for t, s in zip(topic, subtopic, strict=True)
    ]
    return texts, topic, subtopic


def test_every_order_gives_the_same_groups_and_labels():
    ranking = list(groups(tb.cluster(S, query="bass")))
    for order in itertools.permutations(S):
        found = tb.cluster(list(order), query="bass")
        assert sorted(by_text(found, order)) == [("guitar", sorted(S[:2])), ("lake", sorted(S[2:]))]
        assert [cluster.label for cluster in found.clusters] == ranking


@pytest.mark.parametrize("texts", [JAGUAR, crawl(400)[0]], ids=["list", "collection"])
def test_shuffling_changes_nothing(texts):
    shuffled = [texts[i] for i in np.random.default_rng(1).permutation(len(texts))]
    assert by_text(tb.cluster(shuffled), shuffled) == by_text(tb.cluster(texts), texts)


@pytest.mark.parametrize("query", ["bass", "BASS", "basses", None])
def test_the_query_is_no_label_even_if_it_is_not_given(query):
    assert groups(tb.cluster(S, query=query)) == {"guitar": [0, 1], "lake": [2, 3]}


def test_a_plural_joins_its_singular():
    assert groups(tb.cluster([*S, "bass guitars"], query="bass")) == {"guitar": [0, 1, 4], "lake": [2, 3]}


@pytest.mark.parametrize("stray", ["tax refund", "?!", "", None])
@pytest.mark.parametrize("count", [None, 2])
def test_a_result_that_fits_nowhere_is_other(stray, count):
    found = tb.cluster([*S, stray], query="bass", clusters=count)
    assert groups(found) == {"guitar": [0, 1], "lake": [2, 3]}
    assert found.other == [4]
    assert np.isfinite(found.points).all()


@pytest.mark.parametrize("texts", [[], ["bass guitar"], ["", "", ""], ["bass", "bass!"], ["red", "green"], [""] * 300])
def test_nothing_to_group(texts):
    found = tb.cluster(texts, query="bass")
    assert (found.clusters, found.other) == ([], list(range(len(texts))))


@pytest.mark.parametrize("size", [2, 500])
def test_identical_results_are_one_entry_of_one_cluster(size):
    found = tb.cluster(["The electric guitar"] * size, query="bass")
    assert groups(found) == {"electric guitar": list(range(size))}
    assert found.copies == {0: list(range(1, size))}


@pytest.mark.parametrize("count", [None, 3])
def test_a_large_collection_with_nothing_in_common(count):
    found = tb.cluster([f"a{i} b{i}" for i in range(300)], clusters=count)
    assert (found.clusters, len(found.other)) == ([], 300)


def test_titles_are_enough():
    found = tb.cluster([{"title": text, "snippet": "", "url": "https://example.com/"} for text in S], query="bass")
    assert groups(found) == {"guitar": [0, 1], "lake": [2, 3]}


def test_the_sample_falls_into_its_senses():
    found = tb.cluster(JAGUAR, query="jaguar")
    assert [(cluster.label, len(cluster.members)) for cluster in found.clusters] == [
        ("cars", 10), ("big cats", 9), ("Jacksonville", 6), ("Fender", 5), ("Atari Jaguar", 4), ("Mac OS X", 3),
        ("Air Force", 3),
    ]  # fmt: skip
    assert {JAGUAR[position]["title"] for position in found.other} == {"Aztec jaguar warriors", "The Jaguar cocktail"}
    ((first, (copy,)),) = found.copies.items()
    assert JAGUAR[copy]["title"].endswith("Mirror")
    assert {first, copy} <= set(found.clusters[1].members)


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_the_number_of_clusters_can_be_given(count):
    assert len(groups(tb.cluster(JAGUAR, query="jaguar", clusters=count))) == count


def test_too_many_clusters_asked_for_gives_a_note(caplog):
    assert len(tb.cluster(S, query="bass", clusters=9).clusters) == 2
    assert "Made 2 of the 9 clusters" in caplog.text


@pytest.mark.parametrize(
    ("language", "query", "texts", "labels"),
    [
        (
            "german",
            "bank",
            [
                "Die Bank gibt einen Kredit",
                "Kredite von der Bank für alle",
                "Eine Bank für den Garten",
                "Die Bank in den Gärten",
            ],
            [{"Kredit", "Kredite"}, {"Garten", "Gärten"}],
        ),
        (
            "french",
            "avocat",
            [
                "Un avocat pour le droit du travail",
                "L'avocat et les droits du travail",
                "La recette de l'avocat",
                "Des recettes avec un avocat",
            ],
            [{"droit du travail", "droits du travail"}, {"recette", "recettes"}],
        ),
        (
            "russian",
            "ключ",
            ["Ключ от замка и от дома", "Это ключ для замков", "Ключ с водой в лесу", "Вода из ключа на горе"],
            [{"замка", "замков"}, {"водой", "Вода"}],
        ),
        (
            "chinese",
            "苹果",
            ["苹果手机的价格很高", "新的苹果手机在北京发布", "苹果的营养和吃法", "吃苹果有什么营养"],
            [{"苹果手机"}, {"营养"}],
        ),
    ],
)
def test_other_languages(language, query, texts, labels):
    found = tb.cluster(texts, query=query)
    assert found.language == language
    first, second = sorted(found.clusters, key=lambda cluster: cluster.members)
    assert (first.members, second.members) == ([0, 1], [2, 3])
    assert first.label in labels[0]
    assert second.label in labels[1]


def test_pages_are_read_as_text():
    pages = [f"<html><title>{text}</title><nav>home shop</nav><script>var x</script></html>" for text in S]
    found = tb.cluster(pages, query="bass")
    assert groups(found) == {"guitar": [0, 1], "lake": [2, 3]}
    assert found.results.titles == S


def test_a_large_collection_becomes_a_directory():
    texts, topics, subtopics = crawl(1200)
    found = tb.cluster([*texts, "?!"])
    assert found.other == [1200]
    assert adjusted_rand_score(topics, found.labels()[:-1]) == 1
    assert adjusted_rand_score(3 * topics + subtopics, found.labels(depth=2)[:-1]) > 0.9
    for cluster in found.clusters:
        assert all(set(child.members) < set(cluster.members) for child in cluster.children)
        assert cluster.label not in [child.label for child in cluster.children]


def test_a_given_number_makes_one_level_unless_more_are_asked_for():
    texts, topics, _ = crawl(600)
    flat, deep = tb.cluster(texts, clusters=4), tb.cluster(texts, clusters=4, depth=2)
    assert adjusted_rand_score(topics, flat.labels()) == 1
    assert [bool(cluster.children) for cluster in flat.clusters + deep.clusters] == [False] * 4 + [True] * 4


def test_many_clusters_are_not_swallowed_by_a_few():
    found = tb.cluster(crawl(1200)[0], clusters=120)
    assert len(found.clusters) == 120
    assert max(len(cluster.members) for cluster in found.clusters) <= 125


def test_saved_clusters_file_new_pages(tmp_path):
    tb.cluster(JAGUAR, query="jaguar").save(tmp_path / "senses.tbm")
    new = ["A spotted predator of the rainforest", "<html><title>Pickups for an offset guitar</title></html>"]
    assert tb.load(tmp_path / "senses.tbm").predict(new).tolist() == ["big cats", "Fender"]
    with pytest.raises(tb.TextBayesError, match="two clusters"):
        tb.cluster(S[:1]).save(tmp_path / "none.tbm")


def test_saved_clusters_claim_no_accuracy_and_say_why(tmp_path, caplog):
    tb.cluster(JAGUAR, query="jaguar").save(tmp_path / "senses.tbm")
    model = tb.load(tmp_path / "senses.tbm")
    assert model.estimate_ is None
    found = tb.inspect(model)
    assert "Accuracy: unknown, as the classes are clusters" in inspection_text(found)
    assert {row["precision"] for row in found["classes"]} == {None}
    (answer,) = model.classify(["A spotted predator of the rainforest"], min_precision=0.5)
    assert answer.label is None and "clusters that no person checked" in caplog.text


@pytest.mark.parametrize(
    "settings",
    [{"clusters": 0}, {"clusters": 2.5}, {"clusters": 10**6}, {"depth": 0}, {"language": "elvish"}, {"query": 3}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(tb.TextBayesError, match=next(iter(settings))):
        tb.cluster(S, **settings)


ODDITIES = ["F-Type", "10.2", "<b>", "&amp;", *"&,.'-猫的水é🙂½\n\ud800"]
WORDS = st.sampled_from(["bass", "guitar", "guitars", "lake", "the", "of", *ODDITIES])


@given(
    st.lists(st.lists(WORDS, max_size=7).map(" ".join) | st.text(max_size=9), max_size=12),
    st.none() | st.integers(1, 4),
)
def test_every_result_appears_once_under_a_distinct_label(texts, count):
    found = tb.cluster(texts, query="bass", clusters=count, language="english")
    members = [member for cluster in found.clusters for member in cluster.members]
    assert sorted(members + found.other) == list(range(len(texts)))
    labels = [cluster.label.lower().split() for cluster in found.clusters]
    assert len(set(map(tuple, labels))) == len(labels)
    assert not any(words == ["bass"] or {words[0], words[-1]} & set(stop_list("english")) for words in labels)


PARCELS = ["parcel never arrived", "where is the parcel", "courier lost my parcel", "parcel left in rain"]
PINS = ["forgot my pin", "pin is blocked", "change pin today", "pin reminder wanted"]
TOP_UPS = [
    *(f"{start} top up {end}" for start, end in zip("abcdefghijkl", range(12), strict=True)),
    "top up with Apple Pay",
    "is Apple Pay fine for a top up",
]


@pytest.mark.parametrize("query", [None, "bank"])
def test_a_name_is_in_most_of_its_group(query):
    found = tb.cluster([*TOP_UPS, *PARCELS, *PINS], query, clusters=3)
    assert groups(found)["top up"] == list(range(14))


@pytest.mark.parametrize("count", [None, 1])
def test_texts_that_share_only_one_phrase_are_one_group_with_that_name(count):
    assert groups(tb.cluster(TOP_UPS, clusters=count)) == {"top up": list(range(14))}


@pytest.mark.parametrize("answer", ["Don't know", "N/A", "Nothing to add", "None", "no comment", "没有意见"])
def test_a_repeated_short_answer_is_its_own_name(answer):
    assert groups(tb.cluster([answer] * 6 + PARCELS + PINS))[answer] == list(range(6))


def test_copies_count_towards_a_name():
    texts = ["the refund is overdue since last week, sadly"] * 9 + ["overdue gift voucher", "gift voucher, refund"]
    assert "voucher" not in tb.cluster(texts + PARCELS + PINS, clusters=3).labels()[0]


def test_words_of_the_web_are_topics_in_other_texts():
    texts = ["login fails", "slow login", "login loops", "video stutters", "no video", "video is green"]
    assert groups(tb.cluster(texts)) == {"login": [0, 1, 2], "video": [3, 4, 5]}


@pytest.mark.parametrize(
    "template",
    [
        "### Please describe the problem in as much detail as you can\n{}\n### Steps that reproduce it\nSee above",
        "Please describe the problem in as much detail as you can: {}. Thank you for contacting Acme support.",
    ],
)
@pytest.mark.parametrize("every", [1, 2])
def test_a_template_neither_makes_nor_names_a_group(template, every):
    texts = [f"{text} {city}{i}" for i, text in enumerate(PARCELS + PINS) for city in ("rome", "oslo", "bern", "riga")]
    found = tb.cluster([text if i % every else template.format(text) for i, text in enumerate(texts)], clusters=2)
    assert groups(found) == {"parcel": list(range(16)), "pin": list(range(16, 32))}


def test_copies_that_each_change_a_word_are_no_template():
    words = [f"w{i}." if i % 8 == 7 else f"w{i}" for i in range(96)]
    copies = [" ".join([*words[: 8 * i], "changed", *words[8 * i + 1 :]]) for i in range(12)]
    assert tb.cluster(copies + PINS).copies == {0: list(range(1, 12))}


def test_mirrors_of_one_snippet_stay_near_duplicates():
    snippet = "The jaguar is a large spotted cat of the Americas. It lives in rainforest and wetland. It swims well."
    mirrors = [{"title": f"Mirror number {i} here", "snippet": snippet} for i in range(12)]
    assert tb.cluster(mirrors, "jaguar").copies == {0: list(range(1, 12))}


def test_the_result_is_short_plain_and_keeps_the_index():
    found = tb.cluster(pd.Series([*S, "tax refund"], index=list("vwxyz")), query="bass")
    assert found.to_frame()["cluster"].dropna().to_dict() == {"v": "guitar", "w": "guitar", "x": "lake", "y": "lake"}
    assert json.loads(json.dumps(found.to_dict()))["other"] == [4]
    large = tb.cluster(crawl(1200)[0])
    assert len(repr(large)) < 80 and len(repr(large.clusters[0])) < 200
    assert large.to_frame()["path"].tolist() == large.labels(2)


def test_a_notebook_shows_labels_as_text():
    html = tb.cluster(["x < y & z"] * 3 + S)._repr_html_()
    assert "x &lt; y &amp; z" in html


def test_files_give_what_their_contents_give(tmp_path):
    found = tb.cluster_files(CORPORA / "jaguar.json", "jaguar", output=tmp_path / "rows.csv")
    assert found.to_dict() == tb.cluster(JAGUAR, "jaguar").to_dict()
    assert pd.read_csv(tmp_path / "rows.csv")["cluster"].fillna("").tolist() == [x or "" for x in found.labels()]


def test_ambient(data):
    scores = []
    with gzip.open(data / "search/ambient/queries.jsonl.gz", "rt", encoding="utf-8") as lines:
        for query in map(json.loads, lines):
            found = tb.cluster(query["results"], query["query"])
            judged = [
                (r["subtopics"][0], n) for r, n in zip(query["results"], numbers(found), strict=True) if r["subtopics"]
            ]
            scores.append(adjusted_rand_score(*zip(*judged, strict=True)))
    assert np.mean(scores) > 0.63


def test_newsgroups(data):
    with gzip.open(data / "corpora/20newsgroups/test.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    found = tb.cluster([row["text"] for row in rows], clusters=20)
    assert normalized_mutual_info_score([row["label"] for row in rows], numbers(found)) > 0.62
