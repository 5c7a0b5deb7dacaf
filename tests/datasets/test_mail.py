import io
import mailbox
import sys
import tarfile
from collections import Counter
from email.message import EmailMessage

import pytest

from textbayes.datasets.reading import read
from textbayes.errors import TextBayesError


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
