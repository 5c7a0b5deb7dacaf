import mailbox

import pytest

from textbayes.datasets.reading import read
from textbayes.errors import TextBayesError


def test_a_subfolder_is_a_class(save, pairs, tmp_path, caplog):
    save("d/b/2.txt", "\ufefftwo\nlines")
    save("d/a/deep/1", "one")
    save("d/a/3.txt.gz", "three")
    save("d/b/page.HTML", "<title>Four</title><script>x</script><p>five")
    for litter in ("README.md", "a/.DS_Store", ".git/x", "b/logo.png", "b/Thumbs.db", "model.tbm"):
        save(f"d/{litter}", "litter")
    save("d/a/binary", bytes(100))
    assert pairs(tmp_path / "d") == [("three", "a"), ("one", "a"), ("two\nlines", "b"), ("Four\nfive", "b")]
    assert "Skipped 1 file outside the class folders" in caplog.text
    assert "Skipped 2 files without readable text" in caplog.text


def test_a_flat_folder_has_documents_but_no_labels(save, tmp_path):
    paths = [save("d/1.txt", "one"), save("d/2.txt", "")]
    batch = read(tmp_path / "d")
    assert batch.texts.to_pylist() == ["one", ""]
    assert [str(place) for place in batch.places] == batch.table["file"].to_pylist() == list(map(str, paths))
    with pytest.raises(TextBayesError, match="no subfolders"):
        read(tmp_path / "d", need="label")


def test_class_folders_can_be_given_one_by_one(save, pairs, tmp_path):
    save("ham/1.html", "<p>one")
    save("spam/1.html", "<p>two")
    expected = [("one", "ham"), ("two", "spam")]
    assert pairs([tmp_path / "ham", tmp_path / "spam"]) == pairs(tmp_path / "*" / "*.html") == expected


def maildir(path, subjects):
    """The first message is in `cur`, and the others in `new`."""
    box = mailbox.Maildir(path)
    first, *_ = [box.add(f"Subject: {subject}\nContent-Transfer-Encoding: base64\n\naGk=") for subject in subjects]
    (path / "new" / first).rename(path / "cur" / f"{first}:2,S")
    (path / "dovecot-uidlist").write_text("3 V1 N2")
    (path / "tmp" / "half").write_text("Subject: not yet delivered")


@pytest.mark.parametrize("given", [["ham", "spam"], ["."], ["*/cur", "*/new"], ["*/cur/*", "*/new/*"]])
def test_a_maildir_is_one_class(pairs, tmp_path, given):
    maildir(tmp_path / "ham", "ab")
    maildir(tmp_path / "spam", "cd")
    expected = [("a\n\nhi", "ham"), ("b\n\nhi", "ham"), ("c\n\nhi", "spam"), ("d\n\nhi", "spam")]
    assert sorted(pairs([tmp_path / name for name in given])) == expected


def test_the_subfolders_of_a_maildir_are_classes(pairs, tmp_path):
    maildir(tmp_path / "inbox", "a")
    with pytest.raises(TextBayesError, match="no subfolders"):
        pairs(tmp_path / "inbox")
    maildir(tmp_path / "inbox" / ".Junk", "b")
    assert sorted(pairs(tmp_path / "inbox")) == [("a\n\nhi", "inbox"), ("b\n\nhi", "Junk")]


def test_a_copy_of_a_maildir_may_lack_its_empty_folders(save, pairs, tmp_path):
    save("ham/cur/1", "Subject: a\n\n")
    save("spam/new/2", "Subject: b\n\n")
    assert pairs([tmp_path / "ham", tmp_path / "spam"]) == [("a", "ham"), ("b", "spam")]


def test_new_can_be_a_class(save, pairs, tmp_path):
    save("new/1", "one")
    save("used/2", "two")
    assert pairs(tmp_path) == [("one", "new"), ("two", "used")]


def test_a_folder_of_tables_is_read_as_tables(save, pairs, tmp_path):
    save("d/part-0.csv", "text,label\none,a\n")
    save("d/part-1.jsonl", '{"text": "two", "label": "b"}\n')
    save("d/README.md", "About")
    assert pairs(tmp_path / "d") == [("one", "a"), ("two", "b")]


def test_a_link_back_to_the_top_is_followed_once(save, pairs, tmp_path):
    save("d/a/1.txt", "one")
    (tmp_path / "d/a/loop").symlink_to(tmp_path / "d")
    assert pairs(tmp_path / "d") == [("one", "a")]


def test_a_file_that_does_not_decode_is_named(save, pairs, tmp_path):
    save("d/a/old.txt", "café".encode("latin-1"))
    with pytest.raises(TextBayesError, match=r"old\.txt is not utf-8 .*--encoding"):
        read(tmp_path / "d")
    assert pairs(tmp_path / "d", encoding="latin-1") == [("café", "a")]


def test_a_page_that_does_not_decode_is_reported(save, pairs, caplog):
    path = save("old.html", "<p>café".encode("latin-1"))
    read(path)
    assert "old.html: some bytes did not decode" in caplog.text
    assert pairs(path, need="text", encoding="latin-1") == [("café", None)]


def test_nltk_categorised_corpus(save, pairs, tmp_path, monkeypatch):
    import nltk.corpus.reader

    save("c/neg/1.txt", "Dull film.")
    save("c/pos/1.txt", "Great film.")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    reader = nltk.corpus.reader.CategorizedPlaintextCorpusReader(str(tmp_path / "c"), r".*\.txt", cat_pattern=r"(\w+)/")
    assert pairs(reader) == [("Dull film.", "neg"), ("Great film.", "pos")]
