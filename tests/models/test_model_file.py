import json
import zipfile

import numpy as np
import pytest

import textbayes as tb
from textbayes.models import model_file

TEXTS = ["red red blue sky", "red sky at night", "blue green sea", "green sea 绿茶", "绿茶 at night", "red blue sky"]
LABELS = [*"AAZZMA"]
SETTINGS = [
    {},
    {"method": "multinomial", "stop_words": ["at"], "char_ngrams": 3, "ngrams": 3},
    {"method": "complement", "stem": "english"},
    {"method": "bernoulli"},
    {"method": "tan"},
    {"method": "boosted"},
]
ODD_VALUES = [None, -1, 0, 1, 3, 2**40, 1e300, float("nan"), "", "tfidf", "rows", "<f8", "object", True, [], {}, [2, 2]]


@pytest.fixture
def saved(tmp_path):
    tb.TextClassifier().fit(TEXTS, LABELS).save(tmp_path / "model.tbm")
    return tmp_path / "model.tbm"


def entries_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def places(node):
    for key in range(len(node)) if isinstance(node, list) else node if isinstance(node, dict) else ():
        yield node, key
        yield from places(node[key])


def tampered(entries, rng):
    """A well-formed zip with one value of the header, or one byte of an array, changed."""
    if rng.random() < 0.5:
        header = json.loads(entries["header.json"])
        options = list(places(header))
        node, key = options[rng.integers(len(options))]
        node[key] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
        return entries | {"header.json": json.dumps(header)}
    name = rng.choice([name for name in entries if name != "header.json" and entries[name]])
    content = bytearray(entries[name])
    content[rng.integers(len(content))] = rng.choice([0, 1, 2, 5, 127, 128, 255])
    return entries | {name: bytes(content)}


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_saved_model_predicts_the_same(settings, tmp_path):
    model = tb.TextClassifier(**settings).fit(TEXTS, LABELS)
    model.save(tmp_path / "m.tbm")
    loaded, queries = tb.load(tmp_path / "m.tbm"), [*TEXTS, "zzz reds", ""]
    assert (loaded.predict_proba(queries) == model.predict_proba(queries)).all()
    assert loaded.get_params() == model.get_params()


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_tampered_file_is_refused_or_still_gives_probabilities(settings, tmp_path):
    path, rng, refused = tmp_path / "m.tbm", np.random.default_rng(0), 0
    tb.TextClassifier(**settings).fit(TEXTS, LABELS).save(path)
    entries = entries_of(path)
    for _ in range(150):
        write(path, tampered(entries, rng))
        try:
            model = tb.load(path)
        except tb.TextBayesError:
            refused += 1
        else:
            assert model.predict_proba(TEXTS).sum(axis=1) == pytest.approx(np.ones(len(TEXTS)))
            assert len(model.model_.vocabulary.names()) == len(model.model_.vocabulary)
    assert refused > 50


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-30], lambda b: b"text,label\n", lambda b: b.replace(b"green", b"greed")]
)
def test_a_damaged_file_is_refused_by_name(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(tb.TextBayesError, match=r"model\.tbm is damaged"):
        tb.load(saved)


def test_a_newer_format_is_refused_with_both_versions(saved):
    write(saved, {"header.json": json.dumps({"textbayes": 99})})
    with pytest.raises(tb.TextBayesError, match=f"format 99.*format {model_file.FORMAT}"):
        tb.load(saved)


@pytest.mark.parametrize("method", ["auto", "multinomial", "boosted"])
def test_the_file_holds_no_phrase_of_one_text_however_often_it_is_copied(method, tmp_path):
    model = tb.TextClassifier(method, ngrams=3).fit([*TEXTS, *["my secret 密码 code"] * 3], [*LABELS, *"ZZZ"])
    model.save(tmp_path / "m.tbm")
    vocabulary = model_file.load(tmp_path / "m.tbm").vocabulary
    assert [name for name in vocabulary.names() if "secret" in name or "密码" in name] == []
    assert vocabulary.used.all() and vocabulary.count(["my secret 密码 code"]).values.sum() == 5


def test_data_in_place_of_a_model_is_not_called_damaged(tmp_path):
    write(tmp_path / "a.xlsx", {"xl/workbook.xml": ""})
    (tmp_path / "a.csv").write_text("text,label\n")
    for path in tmp_path / "a.xlsx", tmp_path / "a.csv", tmp_path:
        with pytest.raises(
            tb.TextBayesError, match=r"is not a textbayes model\. Give the file that `train` wrote first"
        ):
            tb.load(path)


@pytest.mark.parametrize("name", ["a.xlsx", "a.CSV", "a.jsonl.gz"])
def test_a_model_never_takes_the_name_of_a_table(saved, tmp_path, name):
    (tmp_path / name).write_text("rows")
    with pytest.raises(tb.TextBayesError, match=r"name of a table.*a\.tbm"):
        tb.load(saved).save(tmp_path / name)
    assert (tmp_path / name).read_text() == "rows"
