import pytest

from textbayes import TextBayesError
from textbayes.datasets.class_files import read_classes


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt", "late fee\nshipping"),
        ("c.txt", "\ufeff late fee \r\n\r\nshipping\r\n"),
        ("classes", "- late fee\n- shipping\n"),
        ("c.csv", "late fee\nshipping\n"),
        ("c.csv", "Label\nlate fee\nshipping\n"),
        ("c.json", '["late fee", "shipping"]'),
        ("c.json", '{"classes": ["late fee", "shipping"]}'),
    ],
)
def test_names(name, content, tmp_path):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert read_classes(str(tmp_path / name)) == {"late fee": "", "shipping": ""}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.txt", "fee: fines, charges\nshipping\n"),
        ("c.txt", "fee\tfines, charges\nshipping\n"),
        ("c.csv", 'fee,"fines, charges"\nshipping,\n'),
        ("c.csv", 'id,Description,Class name\n1,"fines, charges",fee\n2,,shipping\n'),
        ("c.tsv", "queue\tdescription\nfee\tfines, charges\nshipping\t\n"),
        ("c.json", '{"fee": "fines, charges", "shipping": ""}'),
        ("c.json", '[{"description": "fines, charges", "name": "fee"}, {"name": "shipping"}]'),
        ("c.jsonl", '{"label": "fee", "description": "fines, charges"}\n{"label": "shipping"}\n'),
    ],
)
def test_descriptions(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert read_classes(str(tmp_path / name)) == {"fee": "fines, charges", "shipping": ""}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.txt", "\n", "no classes"),
        ("c.json", "3", "list of names"),
        ("c.csv", "a,b,c\nd,e,f\n", "3 columns"),
        ("c.csv", "fee,fines\n,parcels\n", "'parcels' has no name"),
    ],
)
def test_bad_files(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(TextBayesError, match=message):
        read_classes(str(tmp_path / name))


def test_names_typed_in_place_of_a_file_are_told_where_to_go():
    with pytest.raises(TextBayesError, match="in a file, one a line"):
        read_classes("billing,shipping")
