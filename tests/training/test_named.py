import logging

import numpy as np
import pytest

import textbayes as tb
from tests.topics import topic_corpus
from tests.toy_encoder import ToyEncoder

TOPICS = {
    "card_arrival": ["card", "arrival", "post", "delivered", "waiting", "envelope", "week"],
    "ExchangeRate": ["exchange", "rate", "euro", "dollar", "currency", "convert", "abroad"],
    "pin.blocked": ["pin", "blocked", "locked", "attempts", "wrong", "code", "unlock"],
}
NAMES = list(TOPICS)
FILLER = ["please", "help", "my", "the", "today", "thanks", "account", "bank", "question"]


def documents(each, seed=0):
    random = np.random.default_rng(seed)
    labels = NAMES * each
    texts = [" ".join([*random.choice(TOPICS[name], 3, replace=False), *random.choice(FILLER, 4)]) for name in labels]
    return texts, labels


POOL, LABELS = documents(60)
TESTS, TRUTH = documents(40, seed=1)


def accuracy(model, names=NAMES):
    return np.mean(model.predict(TESTS) == np.array([names[NAMES.index(label)] for label in TRUTH]))


def test_names_alone_sort_a_pool():
    model = tb.TextClassifier(classes=NAMES).fit(POOL)
    assert accuracy(model) > 0.95
    assert model.estimate_ is None
    assert np.median(model.predict_proba(TESTS).max(axis=1)) > 0.7
    assert model.predict(["envelope delivered"]).tolist() == ["card_arrival"]


@pytest.mark.parametrize("own", [0.0, 0.5])
def test_names_alone_are_confident_only_where_the_pool_has_their_topics(own):
    names = [f"topic{letter}" for letter in "abcdefgh"]
    texts, labels = topic_corpus([100] * 8, own=own)
    texts[::7] = [f"{names[int(labels[row][1])]} {texts[row]}" for row in range(0, len(texts), 7)]
    model = tb.TextClassifier(classes=names, char_ngrams=None).fit(texts)
    tests, truth = topic_corpus([50] * 8, seed=1, own=own)
    confidence = model.predict_proba(tests).max(axis=1)
    right = model.score(tests, [names[int(label[1])] for label in truth])
    if own:
        assert right > 0.8
        assert confidence.mean() == pytest.approx(right, abs=0.15)
    else:
        assert confidence.max() < 0.9


def test_descriptions_stand_for_codes_and_survive_saving(tmp_path):
    classes = {1: "The card is in the post", 2: "Changing currency", 3: "Locked out"}
    tb.TextClassifier(classes=classes).fit(POOL).save(tmp_path / "m.tbm")
    model = tb.load(tmp_path / "m.tbm")
    assert accuracy(model, [1, 2, 3]) > 0.95
    assert model.classes == classes


def test_names_labels_and_seeds_each_serve_their_class():
    labels = [None] * len(POOL)
    labels[0] = labels[3] = "A"
    model = tb.TextClassifier(classes=["a", "B", "pin blocked"], seeds={"B": "euro"}).fit(POOL, labels)
    assert accuracy(model, ["A", "B", "pin blocked"]) > 0.95


def test_a_name_is_evidence_without_a_pool_and_is_no_document():
    texts = ["refund please", "refund my money", "charged twice", "shipping is slow", "no shipping or refund", "lost"]
    labels = ["refund"] * 3 + ["shipping"] * 3
    named, coded = (tb.TextClassifier().fit(texts, given) for given in (labels, [0, 0, 0, 1, 1, 1]))
    assert named.predict_proba(["refund"])[0, 0] > coded.predict_proba(["refund"])[0, 0] + 0.01
    assert named.estimate_["documents"] == named.model_.training.documents == 6


@pytest.mark.parametrize("labelled", [9, len(POOL)])
def test_codes_and_numbers_give_one_model(labelled):
    def fitted(names):
        labels = [names[NAMES.index(label)] for label in LABELS[:labelled]] + [None] * (len(POOL) - labelled)
        return tb.TextClassifier().fit(POOL, labels).predict_proba(TESTS)

    assert np.array_equal(fitted([0, 1, 2]), fitted(["bank_1", "bank_2", "bank_3"]))


@pytest.mark.parametrize("labelled", [30, len(POOL)])
def test_the_labels_overrule_names_that_mislead(labelled):
    wrong = [*NAMES[1:], NAMES[0]]
    labels = [wrong[NAMES.index(label)] for label in LABELS[:labelled]] + [None] * (len(POOL) - labelled)
    model = tb.TextClassifier().fit(POOL, labels)
    assert accuracy(model, wrong) > 0.95
    assert "names" not in model.model_.training.chosen.get("blend", {})


def test_the_textbook_model_ignores_names():
    textbook = tb.TextClassifier("multinomial", alpha=1, weighting="counts", ngrams=1, calibrate=False)
    named = textbook.fit(POOL[:9], LABELS[:9]).predict_proba(TESTS)
    numbers = np.searchsorted(textbook.classes_, LABELS[:9])
    assert np.array_equal(named, textbook.fit(POOL[:9], numbers).predict_proba(TESTS))


@pytest.mark.parametrize("labelled", [6, len(POOL)])
def test_a_class_that_nothing_points_to_takes_no_documents(labelled):
    labels = LABELS[:labelled] + [None] * (len(POOL) - labelled)
    model = tb.TextClassifier(classes=[*NAMES, "zzyzx"]).fit(POOL, labels)
    assert "zzyzx" not in model.predict(TESTS)
    assert accuracy(model) > 0.95


def test_a_name_in_no_document_gets_a_note(caplog):
    with caplog.at_level(logging.INFO, "textbayes"):
        model = tb.TextClassifier(classes=[*NAMES, "zzyzx"]).fit(POOL)
    assert "in any document: 'zzyzx'" in caplog.text
    assert "zzyzx" in model.classes_


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"classes": [1, 2]}, "Describe each"), ({"classes": NAMES, "em": "off"}, "takes guarded EM")],
)
def test_classes_that_cannot_be_learned_are_refused(settings, message):
    with pytest.raises(tb.TextBayesError, match=message):
        tb.TextClassifier(**settings).fit(POOL)


def test_one_labelled_class_and_no_pool_is_refused():
    with pytest.raises(tb.TextBayesError, match="only one class"):
        tb.TextClassifier(classes=NAMES).fit(POOL[::3], LABELS[::3])


def test_files_of_texts_and_of_classes(tmp_path):
    (tmp_path / "pool.csv").write_text("text\n" + "\n".join(POOL))
    (tmp_path / "classes.txt").write_text("\n".join(NAMES))
    assert accuracy(tb.train_files(tmp_path / "pool.csv", classes=tmp_path / "classes.txt").model) > 0.95
    with pytest.raises(tb.TextBayesError, match=r"classes\.txt"):
        tb.train_files(tmp_path / "pool.csv", classes=tmp_path / "classes.txt", output=tmp_path / "classes.txt")


@pytest.mark.parametrize("groups", [None, np.arange(len(POOL)) // 4], ids=["dates", "groups too"])
def test_dates_are_refused_where_no_document_has_a_label(groups):
    with pytest.raises(tb.TextBayesError, match="Leave the dates out"):
        tb.TextClassifier(classes=NAMES).fit(POOL, dates=np.arange(len(POOL)), groups=groups)


def test_a_misspelt_class_does_not_compete_with_its_label():
    few = LABELS[:9] + [None] * (len(POOL) - 9)
    with pytest.raises(tb.TextBayesError, match=r"'card_arival' has no document.*label 'card_arrival'"):
        tb.TextClassifier(classes=["card_arival", *NAMES[1:]]).fit(POOL, few)
    assert len(tb.TextClassifier(classes=["card_arival", *NAMES]).fit(POOL, few).classes_) == 4


def test_without_a_pool_an_encoder_does_not_hide_that_a_class_has_nothing_to_learn_from(caplog):
    with caplog.at_level(logging.INFO, logger="textbayes"):
        model = tb.TextClassifier(classes=[*NAMES, "refund"], encoder=ToyEncoder()).fit(POOL, LABELS)
    assert "No text will be put in 'refund'" in caplog.text
    assert "refund" not in model.predict([*TESTS, "refund"])
    assert model.estimate_["accuracy"] > 0.9


def test_the_summary_claims_no_pool_where_there_is_none():
    model = tb.TextClassifier(seeds={"card_arrival": ["envelope"]}).fit(POOL, LABELS)
    assert "unlabelled" not in str(tb.inspect(model))


def test_a_table_without_labels_is_pointed_to_classes(tmp_path):
    (tmp_path / "pool.csv").write_text("text\n" + "\n".join(POOL))
    with pytest.raises(tb.TextBayesError, match="--classes or --seeds"):
        tb.train_files(tmp_path / "pool.csv")


@pytest.mark.filterwarnings("error")
def test_an_encoder_learns_names_from_a_single_document():
    model = tb.TextClassifier(classes=NAMES, encoder=ToyEncoder()).fit(POOL[:1])
    assert np.isfinite(model.predict_proba(TESTS)).all()


def test_distilling_refuses_a_pool_with_no_more_texts_than_classes(tmp_path):
    model = tb.TextClassifier(classes=NAMES, encoder=ToyEncoder(), distil=True)
    with pytest.raises(tb.TextBayesError, match="3 different texts can't serve"):
        model.fit(POOL[:3] * 2)
    model.fit(POOL[:4]).save(tmp_path / "pupil.tbm")
    assert "taught it. It answers by words alone" in str(tb.inspect(tb.load(tmp_path / "pupil.tbm")))


def test_an_uncalibrated_tan_of_a_given_size_can_be_distilled():
    settings = {"method": "tan", "max_features": 30, "calibrate": False}
    assert accuracy(tb.TextClassifier(classes=NAMES, encoder=ToyEncoder(), distil=True, **settings).fit(POOL)) > 0.9


def test_a_class_that_is_only_named_is_no_unseen_label_in_cross_validation():
    result = tb.cross_validate(tb.TextClassifier(classes=[*NAMES, "refund"]), POOL, LABELS, folds=2)
    assert result.unseen == []
    assert "never seen" not in str(result)


def test_a_fitted_model_of_counts_with_named_classes_takes_more_documents():
    model = tb.TextClassifier("multinomial", classes=[*NAMES, "refund"]).fit(POOL, LABELS)
    model.partial_fit(["refund money back", "money back now", "refund it now"], ["refund"] * 3)
    assert model.predict(["refund money back now"]).tolist() == ["refund"]
    with pytest.raises(tb.TextBayesError, match="Use fit"):
        tb.TextClassifier("multinomial", classes=NAMES).partial_fit(POOL, LABELS)
