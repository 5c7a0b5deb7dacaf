import pytest

from textbayes import TextBayesError
from textbayes.datasets.seed_files import read_seeds


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.json", '{"sport": ["match", "world cup"], "money": ["bank"]}'),
        ("s.csv", "sport,match\nmoney,bank\nSport,world cup\n"),
        ("s.csv", 'Label,Seed words\nsport,"match, world cup"\n,\nmoney,bank\n'),
        ("s.csv", "my classes,words\nsport,match;world cup\nmoney,bank\n"),
        ("s.tsv", "word\tclass\nmatch\tsport\nworld cup\tsport\nbank\tmoney\n"),
        ("s.jsonl", '{"word": "match;world cup", "label": "sport"}\n{"word": "bank", "label": "money"}\n'),
    ],
)
def test_each_form(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert read_seeds(str(tmp_path / name)) == {"sport": ["match", "world cup"], "money": ["bank"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.json", "{}", "no seed words"),
        ("s.csv", "label,word\n", "no seed words"),
        ("s.csv", "a,b,c\nd,e,f\n", "two columns"),
        ("s.csv", "sport,match\n,bank\n", "row 2.*no class"),
    ],
)
def test_bad_files(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(TextBayesError, match=message):
        read_seeds(str(tmp_path / name))
