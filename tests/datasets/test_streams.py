import base64

import pytest

from textbayes.datasets.pages import page_text
from textbayes.datasets.reading import ReadOptions, read
from textbayes.errors import TextBayesError

LABELS = [
    ("iso-8859-1", "cp1252", "cœur Škoda"),
    ("us-ascii", "cp1252", "cœur"),
    ("gb2312", "gb18030", "朱镕基 𠮷"),
    ("Shift_JIS", "cp932", "①髙橋"),
    ("ks_c_5601-1987", "cp949", "똠방각하"),
    ("windows-874", "cp874", "ภาษาไทย…"),
    ("iso-2022-kr", "iso2022_kr", "한국"),
    ("cp850", "cp850", "café"),
]


@pytest.mark.parametrize(("label", "codec", "text"), LABELS)
def test_a_label_means_what_it_does_on_the_web(save, pairs, label, codec, text):
    data = text.encode(codec)
    for head in (
        f"<meta charset={label}>",
        f'<!-- <meta charset=koi8-r> --><META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset={label}">',
        f'<?xml version="1.0" encoding="{label}"?>',
    ):
        assert page_text(head.encode() + data) == text
    headers = f"Subject: =?{label}?B?{base64.b64encode(data).decode()}?=\nContent-Type: text/plain; charset={label}\n\n"
    assert read(save("a.eml", headers.encode() + data)).texts.to_pylist() == [f"{text}\n\n{text}"]
    assert pairs(save("a.txt", data), need="text", encoding=label) == [(text, None)]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("named", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\r\nŁódź 😀\r\n"),
        ("a.jsonl.gz", '{"text": "Łódź 😀"}'),
        ("a.html", "<meta charset=koi8-r><p>Łódź 😀"),
        ("a.mbox", "From \nSubject: =?utf-8?b?xYHDs2TFuiDwn5iA?=\n\n"),
        ("folder/note", "Łódź 😀"),
    ],
)
def test_a_byte_order_mark_decides(save, pairs, tmp_path, codec, named, name, content):
    save(name, f"\ufeff{content}".encode(codec))
    assert pairs(tmp_path / name.split("/")[0], need="text", encoding=named) == [("Łódź 😀", None)]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "utf-32", "gb18030"])
def test_characters_may_lie_across_blocks(save, pairs, small_blocks, codec):
    lines = [f"猫😀 {i}" for i in range(1000)]
    assert pairs(save("a.txt", "\n".join(lines).encode(codec)), need="text", encoding=codec) == [
        (x, None) for x in lines
    ]


def test_a_page_that_can_say_utf16_in_ascii_is_utf8():
    assert page_text("<meta charset=utf-16><p>Łódź".encode()) == "Łódź"


@pytest.mark.parametrize("name", ["klingon", "base64", "idna", ""])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(TextBayesError, match="Unknown encoding"):
        ReadOptions(encoding=name)
