import numpy as np
import pytest
import xlsxwriter

from textbayes.datasets.arrays import strings
from textbayes.datasets.cells import count_labels, merged_labels
from textbayes.datasets.reading import ReadOptions, read, read_table
from textbayes.errors import TextBayesError
from textbayes.labels import merge_labels


def targets(save, *cells):
    path = save("a.csv", "text;Hours\n" + "".join(f"word;{cell}\n" for cell in cells))
    return read(path, ReadOptions(target="hours"), "target").targets


def test_numbers_and_empty_cells(save):
    np.testing.assert_array_equal(targets(save, " 1.5", "", "-2e3", "+7"), [1.5, np.nan, -2000, 7])


def test_numbers_as_other_keyboards_type_them(save):
    np.testing.assert_array_equal(targets(save, "1,5", "−3", "１２", "0,125", ""), [1.5, -3, 12, 0.125, np.nan])


@pytest.mark.parametrize("cell", ["soon", "NA", "nan", "inf", "1e999", "1,234", "3 h", "1_0"])
def test_anything_else_is_refused_with_its_row(save, cell):
    with pytest.raises(TextBayesError, match=f"row 3: '{cell}' in the column 'Hours' is not a plain number"):
        targets(save, "1", cell)


def test_a_point_that_may_mark_thousands_is_reported(save, caplog):
    targets(save, "41", "1.5", "5.260")
    assert not caplog.text
    np.testing.assert_array_equal(targets(save, "41", "", "5.260"), [41, np.nan, 5.26])
    assert "row 4: the point in 5.260 is read as a decimal point" in caplog.text


def test_json_numbers_are_exact(save):
    path = save("a.jsonl", '{"text": "a", "target": 0.30000000000000004}\n{"text": "b"}\n{"text": "c", "target": 3}\n')
    np.testing.assert_array_equal(read(path, need="target").targets, [0.1 + 0.2, np.nan, 3])


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_spreadsheets_errors_are_empty_cells_and_their_rows_are_named(save, tmp_path, caplog, kind):
    rows = [["text", "label", "target"], ["x", "#1", "1"], ["y", "#N/A", "#DIV/0!"], ["z", "#REF!", "3"]]
    save("a.csv", "".join(",".join(row) + "\n" for row in rows))
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for (i, j), cell in np.ndenumerate(rows):
            sheet.write(i, j, "=NA()", None, str(cell)) if len(cell) > 2 and i else sheet.write(i, j, str(cell))
    path = tmp_path / f"a.{kind}"
    assert read(path, need="label").labels.to_pylist() == ["#1", None, None]
    assert "rows 3, 4: #N/A or another error under 'label'" in caplog.text
    np.testing.assert_array_equal(read(path, need="target").targets, [1, np.nan, 3])
    assert "row 3: #DIV/0!" in caplog.text
    assert read_table(path).table["label"].to_pylist() == ["#1", "", ""]


def test_several_labels_are_one_class_in_any_order_and_spelling(save):
    cells = ["a, b", "a, b", "b,a", "b; a", "a|b", "['b', 'a']", "1,5", "5,1"]
    path = save("a.csv", "text,label\n" + "".join(f'x,"{cell}"\n' for cell in cells))
    assert read(path, need="label").labels.to_pylist() == ["a, b"] * 6 + ["1,5", "5,1"]


def test_the_commonest_spelling_across_batches_wins(caplog):
    batches = [strings(["Spam", "spam ", None, "ham"]), strings(["spam", "ＳＰＡＭ", "ham"])]
    names = merge_labels(count_labels(batches[0]) + count_labels(batches[1]))
    assert merged_labels(batches[0], names).to_pylist() == ["spam", "spam", None, "ham"]
    assert names["ＳＰＡＭ"] == "spam"
    assert "'Spam' (1) into 'spam'" in caplog.text


def test_a_spreadsheets_errors_in_other_languages_are_no_labels(save, caplog):
    cells = ["#NV", "#WERT!", "#¡DIV/0!", "#¿NOMBRE?", "#ЗНАЧ!", "#N/D", "#BUG", "#HELP!"]
    path = save("a.csv", "text,label\n" + "".join(f"x,{cell}\n" for cell in cells))
    assert read(path).labels.to_pylist() == [None] * 6 + ["#BUG", "#HELP!"]
    assert "rows 2, 3, 4, 5, 6, 7" in caplog.text
