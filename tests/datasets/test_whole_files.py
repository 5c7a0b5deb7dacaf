import io
import mailbox
import sys
import tarfile
from collections import Counter
from email.message import EmailMessage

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


def message(subject, body, **content):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "shop@example.org", subject
    mail.set_content(body, **content)
    return mail


@pytest.mark.parametrize("name", ["a.eml", "maildir/1700000000.host"])
@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
def test_subject_and_body_are_decoded(save, tmp_path, name, transfer):
    save(name, bytes(message("Re: café ouvert", "Привет", charset="koi8-r", cte=transfer)))
    assert read(tmp_path / name.split("/")[0]).texts.to_pylist() == ["Re: café ouvert\n\nПривет"]


def test_one_alternative_is_read_and_no_attachment(save):
    mail = message("Hi", "plain words")
    mail.add_alternative("<p>marked words</p>", subtype="html")
    mail.add_attachment("attached words", filename="a.txt")
    mail.add_attachment(b"\x00\x01", maintype="image", subtype="png", disposition="inline")
    assert read(save("a.eml", bytes(mail))).texts.to_pylist() == ["Hi\n\nplain words"]


def test_html_mail_is_read_as_a_page(save):
    mail = message("Hi", "<style>p {}</style><p>one</p><p>two &amp; three</p>", subtype="html")
    assert read(save("a.eml", bytes(mail))).texts.to_pylist() == ["Hi\n\none two & three"]


def test_an_unknown_charset_is_read_with_the_given_encoding(save, pairs):
    path = save("a.eml", b"Subject: d\xe9j\xe0\nContent-Type: text/plain; charset=default\n\ncaf\xe9\n")
    assert pairs(path, need="text", encoding="latin-1") == [("déjà\n\ncafé", None)]


def test_mboxes_hold_many_messages_and_name_their_class(tmp_path, pairs, small_blocks):
    expected = []
    for name in ("ham.mbox", "spam"):
        box = mailbox.mbox(tmp_path / name)
        for i in range(20):
            box.add(message(f"No {i}", "Hello\n\nFrom here at 10:30\nNote: more"))
            expected.append((f"No {i}\n\nHello\n\nFrom here at 10:30\nNote: more", name.removesuffix(".mbox")))
        box.close()
    assert pairs([tmp_path / "ham.mbox", tmp_path / "spam"]) == expected
    assert str(read(tmp_path / "spam").places[2]).endswith("spam, message 3")


@pytest.mark.parametrize("separator", ["From ", "From - Mon Mar 02 10:00:00 2026", "From a@example.org"])
@pytest.mark.parametrize("name", ["a.mbox", "Inbox", "Inbox.2026", "a.mbox.gz"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_separator_line_starts_a_message(save, separator, name, line_end):
    content = "".join(f"{separator}\nX-Mozilla-Status: 0001\nSubject: No {i}\n\nHello\n\n" for i in range(40))
    assert len(mailbox.mbox(save("oracle", content))) == 40
    content = content.replace("\n", line_end)
    assert read(save(name, content)).texts.to_pylist() == [f"No {i}\n\nHello" for i in range(40)]


def test_an_mbox_can_be_piped(monkeypatch):
    content = b"From \nSubject: a\nContent-Type: text/plain; charset=iso-8859-1\n\ncaf\xe9\n\nFrom \nSubject: b\n\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert read("-").texts.to_pylist() == ["a\n\ncafé", "b"]


@pytest.mark.parametrize("start", ["From \n", "\ufeffFrom \n", "\n\nFrom \n", ""])
def test_no_part_of_an_mbox_is_lost(save, start):
    path = save("a.mbox", f"{start}Subject: a\n\nHi\n\nFrom now on\nNote: more\n\nFrom \nSubject: b\n\n")
    assert read(path).texts.to_pylist() == ["a\n\nHi\n\nFrom now on\nNote: more", "b"]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("please\n =?utf-8?q?r=C3=A9serve?=\n\tmy seat", "please réserve my seat"),
        ("=?utf-8?q?r=C3=A9?=\r\n =?utf-8?q?serve?= now", "réserve now"),
        ("=?utf-8?q?caf=C3?= =?utf-8?q?=A9?=", "café"),
        ("猫 and =?utf-8*en?b?Y2Fmw6k?=", "猫 and café"),
        ("=?unknown?q?caf=C3=A9?= is =? fine", "café is =? fine"),
    ],
)
def test_a_subject_is_read_as_it_is_shown(save, written, shown):
    assert read(save("a.eml", f'From: "@<\nSubject: {written}\n\n')).texts.to_pylist() == [shown]


@pytest.mark.parametrize(
    ("delsp", "written", "shown"),
    [
        ("yes", "a re \nfund for  \nme\n From here", "a refund for me\nFrom here"),
        ("no", "a refund \nfor me \n-- \nAnn", "a refund for me \n-- \nAnn"),
        ("Yes", "> re \n> fund \nyes", "> refund\nyes"),
    ],
)
def test_flowed_lines_are_joined(save, delsp, written, shown):
    path = save("a.eml", f"Content-Type: text/plain; format=flowed; DelSp={delsp}\n\n{written}")
    assert read(path).texts.to_pylist() == [shown]


def test_any_header_is_a_column(save, pairs, tmp_path):
    headers = ["X-Labels: =?utf-8?q?caf=C3=A9?=", "To: me", "x-labels: a\nX-LABELS: b"]
    path = save("d/a.mbox", "".join(f"From \n{header}\nSubject: Hi\n\n" for header in headers))
    expected = [("Hi", "café"), ("Hi", None), ("Hi", "a, b")]
    assert pairs(path, label="X-Labels") == pairs(tmp_path / "d", label="x-labels") == expected
    with pytest.raises(TextBayesError, match="no column 'X-Other'"):
        pairs(path, label="X-Other")


def test_endless_nesting_is_refused(save):
    with pytest.raises(TextBayesError, match="nested too deeply"):
        read(save("a.eml", "Content-Type: message/rfc822\n\n" * 5000))


def test_the_spamassassin_sample(data, tmp_path):
    with tarfile.open(data / "corpora" / "spamassassin" / "raw_sample.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    batch = read(tmp_path, need="label")
    assert Counter(batch.labels.to_pylist()) == {"ham": 350, "spam": 150}
    assert all(batch.texts.to_pylist())
    assert sum("Received: from" in text for text in batch.texts.to_pylist()) < 10
