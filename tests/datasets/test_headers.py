import pytest

from textbayes.datasets.reading import ReadOptions, read

ANSWERS = [("my card broke", "cards"), ("it is late", "post"), ("charged twice", "cards"), ("box was wet", "post")]
SURVEYS = {
    "three rows": 'Start,Q2,Q1\nStart Date,Why,Which team?\n"{""ImportId"":""a""}","{""ImportId"":""b""}",c\n',
    "two rows": "StartDate,Q2,Q1\nStart Date,What went wrong,Team\n",
    "a question": "Q0,Q2,Q1\nWhen did you order?,What went wrong,Team\n",
    "units": "Start,Q2,Q1\n(UTC),,\n",
    "kinds of answer": "Start,Q2,Q1\n,Open-Ended Response,Response\n",
}


@pytest.mark.parametrize("form", SURVEYS)
def test_a_surveys_further_header_rows_are_no_documents(save, pairs, caplog, form):
    rows = "".join(f"2026-03-0{day} 10:00,{text},{label}\n" for day, (text, label) in enumerate(ANSWERS, 1))
    assert pairs(save("a.csv", SURVEYS[form] + rows), text="Q2", label="Q1") == ANSWERS
    assert "the header goes on in row" in caplog.text


@pytest.mark.parametrize("second", ["Tell us more,Which team is it for?", "Free Text,Team"])
def test_a_second_header_is_found_without_a_column_of_dates(save, pairs, second):
    rows = "".join(f"{text},{label}\n" for text, label in ANSWERS)
    assert pairs(save("a.csv", f"FreeText,Q1\n{second}\n{rows}")) == ANSWERS


@pytest.mark.parametrize("first", ["n/a,n/a", "unknown,unknown", "not yet known,", "unknown,pending"])
def test_a_first_document_with_words_for_numbers_is_kept(save, first):
    content = f"text,stars,age\nmy card broke,{first}\n" + "".join(f"text {n},{n},3{n}\n" for n in range(5))
    assert len(read(save("a.csv", content))) == 6


@pytest.mark.parametrize(
    "line", ["0{n}/03/2026,SHOP{n},-{n}.40", "0{n}.03.2026;SHOP{n};-{n},40", "{n},CAFE DU PORT {n},{n}0"]
)
def test_a_first_row_of_dates_and_amounts_is_a_document(save, caplog, line):
    path = save("a.csv", "".join(line.format(n=n) + "\n" for n in (1, 2, 3)))
    assert [text[-1] for text in read(path, ReadOptions(text=2)).texts.to_pylist()] == ["1", "2", "3"]
    assert "has no header" in caplog.text


@pytest.mark.parametrize("header", ["0,1", "Remark,2024", "My remark,2024-01-01", "Remark,Stars"])
def test_a_header_may_hold_numbers(save, header):
    assert len(read(save("a.csv", f"{header}\nmy card broke,5\nit is late,4\n"))) == 2


def test_a_doubtful_header_is_quoted(save, caplog):
    assert len(read(save("a.csv", "Remark,Stars\nmy card broke,5\nit is late,4\n"))) == 2
    assert "--no-header" not in caplog.text
    assert len(read(save("a.csv", "Refund\nWhere is my parcel\nRefund my card\n"))) == 2
    assert "row 1 ('Refund') is taken for the header. If it is a document, give --no-header" in caplog.text


@pytest.mark.parametrize("more_lines", [1, 2])
def test_a_ragged_table_is_found_under_its_preamble(save, caplog, more_lines):
    preamble = 'Statement for:,Everyday\nBalance,"1,200.00"\n\nMovements\nDate,Booked,Details,Out,In\n'
    entry = "01/03/2026,02/03/2026,CARD PURCHASE,3.50,\n" + ",,CORNER BAKERY\n" * more_lines
    batch = read(save("a.csv", preamble + entry * 4))
    assert batch.texts.to_pylist() == ["CARD PURCHASE", *["CORNER BAKERY"] * more_lines] * 4
    assert "starts at row 5" in caplog.text


def test_one_date_like_those_below_shows_that_there_is_no_header(save):
    assert len(read(save("a.csv", "01.03.2026;Bäckerei Sonnig;-4,20\n02.03.2026;Stadtwerke Strom;-1.004,20\n"))) == 2
