import csv
import io
import random
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from textbayes.datasets.reading import ReadOptions, read, read_batches, read_table
from textbayes.errors import TextBayesError

ROWS = [('She said "no", twice', "café"), ("two\nlines", "NA"), ("None", "007"), ("a;b|c", "café"), ("1.0", "NA")]


def table(rows=ROWS, header=("text", "label"), **options):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **options}).writerows([header, *rows] if header else rows)
    return out.getvalue()


SAVED = {
    "clean": table(),
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
    "declared separator": "sep=:\n" + table(delimiter=":"),
    "byte-order mark": "\ufeff" + table(quoting=csv.QUOTE_ALL),
    "crlf": table(lineterminator="\r\n"),
    "cr": table(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no final line end": table().rstrip(),
    "title": "Tickets, by queue, in March\n\n" + table(),
    "title in quotes": '"Tickets, by queue"\n\n' + table(),
    "padded title": "Tickets;\nExported;2024-03-01\n;\n" + table(delimiter=";"),
    "empty rows": "\n" + table().replace("\nNone", "\n\n,\n  \nNone") + "\n\n",
    "header in capitals": table(header=(" TEXT", "Label ")),
    "columns swapped": table([row[::-1] for row in ROWS], ("label", "text")),
    "trailing separators": table([(*row, "", "") for row in ROWS]),
    "index column": table([(i, *row) for i, row in enumerate(ROWS)], ("", "text", "label")),
    "joined files": table(ROWS[:2]) + table(ROWS[2:]),
    "total": table([*((*row, 2) for row in ROWS), ("Total", "", 10)], ("text", "label", "n")),
    "decomposed and capitalised labels": table(
        [*ROWS[:3], ("a;b|c", unicodedata.normalize("NFD", "café ")), ("1.0", "na")]
    ),
}


@pytest.mark.parametrize("name", ["a.csv", "A.TSV.gz", "a.txt"])
@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(save, pairs, form, name):
    assert pairs(save(name, SAVED[form])) == ROWS


def test_a_space_after_each_separator_is_not_part_of_a_cell(save):
    found = read_table(save("a.csv", 'rain, lawn\nyes, "wet, very"\nno, dry\n')).table
    assert found.to_pydict() == {"rain": ["yes", "no"], "lawn": ["wet, very", "dry"]}


def test_rows_are_numbered_as_in_a_spreadsheet(save):
    path = save("a.csv", 'Title\n\ntext,label\n"two\nlines",a\n\nlast,b\n')
    assert [str(place) for place in read(path).places] == [f"{path}, row 4", f"{path}, row 6"]


def test_too_many_cells_are_refused_with_their_row(save):
    with pytest.raises(TextBayesError, match=r"a\.csv, row 3: 3 cells where the table has 2\. Put quotes"):
        read(save("a.csv", "text,label\nfine,a\nwell, no,b\n"))


def test_a_short_row_is_unlabelled_and_reported(save, pairs, caplog):
    assert pairs(save("a.csv", "text,label\none,a\ntwo\nthree,b\n")) == [("one", "a"), ("two", None), ("three", "b")]
    assert "row 3 has fewer cells" in caplog.text


def test_one_column_keeps_its_commas_and_its_empty_documents(save):
    found = read(save("a.csv", 'text\nwell, no\n""\n"yes, ""sir"""\nhm, so\n'))
    assert found.texts.to_pylist() == ["well, no", "", 'yes, "sir"', "hm, so"]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("gap", [0, 1, 30])
@pytest.mark.parametrize("order", [1, -1])
def test_a_quoted_cell_that_looks_like_rows_is_one_cell_and_is_reported(save, caplog, separator, gap, order):
    rows = [("hi", "ham"), ("win", "spam"), ('"so it starts', "ham"), *[("mid", "ham")] * gap, ('and ends"', "spam")]
    content = "".join(separator.join(row[::order]) + "\n" for row in [("text", "label"), *rows])
    expected = list(csv.DictReader(io.StringIO(content), delimiter=separator))
    assert read(save("a.csv", content)).table.to_pylist() == expected
    assert "a.csv, row 4: a quoted cell runs over lines that look like rows" in caplog.text


def test_a_quoted_line_break_after_a_comma_is_not_remarked_on(save, pairs, caplog):
    rows = [("hi", "ham"), ("Hello, you\nbye", "spam"), ("Hi,\nbye", "spam")]
    assert pairs(save("a.csv", table(rows))) == rows
    assert not caplog.text


cells = st.text('a,;"\t\n\r é', max_size=6)


@settings(max_examples=300, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.lists(cells, max_size=2), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(9, 60),
)
def test_reads_what_the_csv_module_writes_wherever_blocks_end(save, monkeypatch, rows, separator, quoting, block):
    monkeypatch.setattr("textbayes.datasets.streams.BLOCK_BYTES", block)
    monkeypatch.setattr("textbayes.datasets.delimited.SAMPLE_BYTES", 25)
    rows = [[str(number), *row] for number, row in enumerate(rows)]
    content = table(rows, ("id", "text", "label"), delimiter=separator, quoting=quoting, lineterminator="\r\n")
    found = read(save("a.csv", content)).table.to_pylist()
    assert [list(row.values()) for row in found] == [[*row, "", ""][:3] for row in rows]


@pytest.mark.parametrize("text", ['"open', '"Hi" she said', 'a 5" nail', 'say "hi"'])
def test_a_file_that_quotes_no_cell_keeps_its_quotes(save, pairs, text):
    rows = [("one", "a"), (text, "b"), ("three", "a")]
    assert pairs(save("a.csv", "text,label\n" + "".join(f"{t},{c}\n" for t, c in rows))) == rows


@pytest.mark.parametrize("line", ['"open,b', '"Hi" she said,b', '"say "hi", then go",b'])
@pytest.mark.parametrize("before", [1, 500])
def test_quoting_that_fits_no_dialect_is_refused_with_its_row(save, small_blocks, line, before):
    content = "text,label\n" + '"one,\ntwo",a\n' * before + f'{line}\n"x, y",a\n'
    with pytest.raises(TextBayesError, match=rf"row {before + 2}: a cell starts with a quote"):
        read(save("a.csv", content))


def test_quoted_cells_may_stand_among_loose_quotes_and_spaces(save, pairs, small_blocks):
    content = "text,label\n" + 'a 5" nail,a\n "one, \n""two"", "" ," , "b"\n' * 200
    assert pairs(save("a.csv", content)) == [('a 5" nail', "a"), ('one, \n"two", " ,', "b")] * 200


def test_tab_separated_text_without_quoting_keeps_its_quotes(save, pairs):
    rows = [('a "b" c "d"', "x"), ('"whole"', "y"), ('5" nail', "x")]
    assert pairs(save("a.tsv", "text\tlabel\n" + "".join(f"{t}\t{c}\n" for t, c in rows))) == rows


def test_a_quote_that_nothing_closes_merges_no_rows(save, small_blocks):
    assert len(read(save("a.csv", 'text,label\n"open,a\n' + "some more words,b\n" * 3000))) == 3001


def test_large_blocks_come_in_order(save, monkeypatch):
    monkeypatch.setattr("textbayes.datasets.streams.BLOCK_BYTES", 1_100_000)
    rows = [(f"{number},\n{'word ' * 200}", "a") for number in range(6000)]
    batches = list(read_batches(save("a.csv", table(rows))))
    assert len(batches) > 4
    assert [text for batch in batches for text in batch.texts.to_pylist()] == [text for text, _ in rows]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_blocks_may_end_anywhere(save, small_blocks, line_end):
    chance = random.Random(0)
    rows = [("é" + "".join(chance.choices('ab é,"\n', k=chance.randrange(90))), f"c{i % 3}") for i in range(600)]
    rows[300] = ("long\n" * 900, "c0")
    batch = read(save("a.csv", table(rows, lineterminator=line_end)))
    assert list(zip(batch.texts.to_pylist(), batch.labels.to_pylist(), strict=True)) == rows
    assert batch.places.row.tolist() == list(range(2, 602))


def test_a_first_row_that_is_a_document_is_kept(save, pairs, caplog):
    rows = [("Ok lar", "ham"), ("Text", "ham"), ("Win a big prize", "spam"), ("See you at home", "ham")]
    assert pairs(save("messages", "".join(f"{label}\t{text}\n" for text, label in rows))) == rows
    assert "has no header" in caplog.text


@pytest.mark.parametrize(("separator", "mark"), [(",", "; "), (";", ", "), ("\t", ","), (";", ",")])
def test_a_mark_in_every_text_is_not_the_separator(save, pairs, separator, mark):
    rows = [(f"word {n}{mark}and more", "ab"[n % 2]) for n in range(4)]
    assert pairs(save("a.csv", "".join(f"{text}{separator}{label}\n" for text, label in rows))) == rows


def test_a_line_of_spaces_in_one_column_is_no_document(save):
    assert read(save("a.csv", "text\none\n  \ntwo\n")).texts.to_pylist() == ["one", "two"]
    assert read(save("a.csv", 'text\none\n"  "\ntwo\n')).texts.to_pylist() == ["one", "  ", "two"]


def test_no_header_and_columns_by_number(save, pairs):
    assert pairs(save("a.csv", "x,text,1\ny,label,2\n"), header=False, text="2", label=1) == [
        ("text", "x"),
        ("label", "y"),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be", "gb18030"])
def test_other_encodings_need_the_option(save, pairs, encoding):
    path = save("a.csv", table().encode(encoding))
    assert pairs(path, encoding=encoding) == ROWS
    with pytest.raises(TextBayesError, match=r"a\.csv is not utf-8 text .*--encoding"):
        read(path)


@pytest.mark.parametrize("encoding", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(TextBayesError, match="Unknown encoding"):
        ReadOptions(encoding=encoding)


def test_the_raw_sms_files(data, pairs):
    folder = data / "corpora" / "sms_spam"
    lines = (folder / "SMSSpamCollection").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    assert len(lines) == 5574
    assert pairs(folder / "SMSSpamCollection") == [tuple(line.split("\t")[::-1]) for line in lines]
    with (folder / "spam.csv").open(encoding="latin-1", newline="") as file:
        expected = [(row[1], row[0]) for row in csv.reader(file)][1:]
    assert len(expected) == 5572
    assert pairs(folder / "spam.csv", encoding="latin-1") == expected


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('text\n"a 27 monitor\nrefund it\nit is 24"\nit crashes\n', "row 2"),
        ('id,text,who\n1,"a 27 monitor,a\n2,refund, please,b\n\n3,it is 24",c\n4,it crashes,d\n', "row 2"),
        ('id, text\n1, fine\n2, "a 27 monitor\n3, it is 24"\n', "row 3"),
        ('id;text\n1;"a\n2;b"\n3;c\n4;"d\n5;e"\n', "rows 2, 4"),
    ],
)
def test_every_row_that_stray_quotes_may_have_merged_is_named(save, caplog, content, rows):
    read_table(save("a.csv", content))
    assert f"a.csv, {rows}: a quoted cell runs over lines" in caplog.text


def test_a_column_of_paragraphs_is_not_remarked_on(save, caplog):
    assert len(read(save("a.csv", "text\n" + '"Dear all,\n\nit is late"\n' * 9))) == 9
    assert not caplog.text
