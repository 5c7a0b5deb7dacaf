import contextlib
import gzip
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.network.oracles import assert_same, gap, random_network
from textbayes import BayesianNetwork, TextBayesError
from textbayes.network import bif, xmlbif

LAWN = """network lawn { }
variable Rain { type discrete [ 2 ] { yes, no }; }
variable Lawn { type discrete [ 2 ] { wet, dry }; }
probability ( Rain ) { table 0.2, 0.8; }
probability ( Lawn | Rain ) {
  (yes) 0.9, 0.1;
  (no) 0.1, 0.9;
}
"""
LAWN_XML = """<BIF VERSION="0.3"><NETWORK><NAME>lawn</NAME>
<VARIABLE><NAME>Rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE><NAME>Lawn</NAME><OUTCOME>wet</OUTCOME><OUTCOME>dry</OUTCOME></VARIABLE>
<DEFINITION><FOR>Rain</FOR><TABLE>0.2 0.8</TABLE></DEFINITION>
<DEFINITION><FOR>Lawn</FOR><GIVEN>Rain</GIVEN><TABLE>0.9 0.1 0.1 0.9</TABLE></DEFINITION>
</NETWORK></BIF>"""


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (tmp_path / "net").write_bytes(text.encode() if isinstance(text, str) else text)
        return BayesianNetwork.load(tmp_path / "net")

    return from_text


@pytest.mark.parametrize("text", [LAWN, LAWN_XML])
def test_names_may_be_in_any_script(load, text):
    net = load("\ufeff" + text.replace("Rain", "雨").replace("\n", "\r\n"))
    assert net.variables == ("雨", "Lawn")
    assert net.probability({"Lawn": "wet"}) == pytest.approx(13 / 50)


@pytest.mark.parametrize("name", ["n.bif", "n.xml", "n.BIF.gz", "n.bifxml.gz"])
def test_a_state_with_a_comma_survives_saving(lawn, tmp_path, name):
    BayesianNetwork({**lawn.states, "Lawn": ["(0,5] mm", "dry"]}, lawn.parents, lawn.tables).save(tmp_path / name)
    net = BayesianNetwork.load(tmp_path / name)
    assert net.marginals({"Lawn": "(0,5] mm"})["Rain"]["yes"] == pytest.approx(9 / 13)
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith("gz")


def test_the_dialects_of_bif_are_read(load):
    net = load("""/* a comment
        of two lines */ network "a b" { property "x; }" ; property url = http://a.b/c; }
        probability ( "c" "a" "b" ) { table .1 .2 .3 .4 .5 .6  .9 .8 .7 .6 .5 .4 ; } // the variable slowest
        variable a { type discrete[2] { "<5" 5/+ } property position = (1, 2); }
        variable b { type discrete[3]{0 1 2}; }
        variable c { type discrete [2] { table, property }; }
        probability(a){default 25e-2 0.75;}
        probability ( b | a ) { (5/+) 1 0 0; default 0 0 1; }""")
    assert (net.name, net.states["a"], net.states["c"]) == ("a b", ("<5", "5/+"), ("table", "property"))
    assert net.tables["c"][..., 0].tolist() == [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]]
    assert net.tables["b"].tolist() == [[0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize("state", ["very low", "1 to 5", "(0.5_1.2]", "[0_5)", "low (under 5)", "a  b"])
def test_a_state_may_hold_spaces_and_parentheses_without_quotes(load, state):
    net = load(LAWN.replace("yes", state))
    assert net.states["Rain"] == (state, "no")
    assert net.marginals({"Lawn": "wet"})["Rain"][state] == pytest.approx(9 / 13)


def test_variables_and_several_parents_may_hold_spaces(load):
    net = load("""network unknown { }
        variable rain fall { type discrete [ 2 ] { very low, very high }; }
        variable hose { type discrete [ 1 ] { turned off }; }
        variable wet lawn { type discrete [ 2 ] { yes, no }; }
        probability ( rain fall ) { table 0.2, 0.8; }
        probability ( hose ) { table 1; }
        probability ( wet lawn | rain fall, hose ) {
          (very high, turned off) 0.9, 0.1;
          (very low, turned off) 0.3, 0.7;
        }""")
    assert net.parents["wet lawn"] == ("rain fall", "hose")
    assert net.tables["wet lawn"][:, 0, 0].tolist() == [0.3, 0.9]


@pytest.mark.parametrize("name", ["network", "table", "2024", "réseau", "a/b", "two words", "plain"])
def test_pyagrum_opens_a_network_of_any_name(lawn, tmp_path, name):
    gum = pytest.importorskip("pyagrum")
    BayesianNetwork(lawn.states, lawn.parents, lawn.tables, name=name).save(tmp_path / "n.bif")
    assert gum.loadBN(str(tmp_path / "n.bif")).names() == set(lawn.variables)
    assert BayesianNetwork.load(tmp_path / "n.bif").name == name


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (LAWN, "0.9, 0.1", "0.9, 0.4", r"net: The table of 'Lawn', in the row \(Rain=yes\), sums to 1.3"),
        (LAWN, "0.9, 0.1", "0.9", "line 6: .*'Lawn' needs 2 numbers here, not 1"),
        (LAWN, "0.9, 0.1;", "0.9, 0.1", r"line 7: Found '\(' where BIF has a number"),
        (LAWN, "(no)", "(nope)", "line 7: Variable 'Rain' has no state 'nope'"),
        (LAWN, "(no)", "(no, no)", "line 7: A row of 'Lawn' must name one state"),
        (LAWN, "(no)", "(yes)", "line 7: .*each row once"),
        (LAWN, "(no) 0.1, 0.9;", "", r"line 5: .*lacks the row \(no\)"),
        (LAWN, "| Rain", "| Snow", "line 5: The variable 'Snow' is not declared"),
        (LAWN, "variable Lawn", "variable Rain", "line 3: .*declared twice"),
        (LAWN, "( Lawn | Rain )", "( Rain )", "line 5: .*second probability block"),
        (LAWN, "[ 2 ] { wet", "[ 3 ] { wet", "line 3: .*3 states, but lists 2"),
        (LAWN, "discrete", "continuous", "line 2: The type of 'Rain'"),
        (LAWN, "( Rain ) { table", "( Rain | Lawn ) { default", "cycle: Rain -> Lawn -> Rain"),
        (LAWN, "0.9;\n}", "0.9;", "the end of the file"),
        (LAWN, "lawn", '"lawn', "line 1: .*never closed"),
        (LAWN, LAWN, "", "at least one variable"),
        (LAWN_XML, "</BIF>", "", "not well-formed XML.*line 6"),
        (LAWN_XML, "0.2 0.8", "0.2", "'Rain' needs 2 numbers, not 1"),
        (LAWN_XML, "0.2 0.8", "0.2 x", "'Rain' must hold only numbers"),
        (LAWN_XML, "<GIVEN>Rain", "<GIVEN>Snow", "names 'Snow', which is not declared"),
        (LAWN_XML, "<VARIABLE>", '<VARIABLE TYPE="decision">', "'Rain' is a decision node"),
        (LAWN_XML, "NETWORK", "NET", "one NETWORK element"),
    ],
)
def test_a_fault_in_a_file_is_named_with_its_place(load, text, old, new, message):
    with pytest.raises(TextBayesError, match=message):
        load(text.replace(old, new))


def test_damaged_bytes_are_refused(load):
    with pytest.raises(TextBayesError, match="damaged or cut short"):
        load(gzip.compress(LAWN.encode())[:-20])
    with pytest.raises(TextBayesError, match="line 3: This is not UTF-8"):
        load(LAWN.replace("wet", "mouillé").encode("latin-1"))


def test_a_default_row_cannot_ask_for_a_vast_table(load):
    names = [f"v{i}" for i in range(50)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in names)
    with pytest.raises(TextBayesError, match="49 parents"):
        load(f"{text} probability ({' '.join(names)}) {{ default 0.5 0.5; }}")


def test_a_refused_save_leaves_the_old_file(tmp_path):
    net = BayesianNetwork({'say "a"': [" b"]})
    for name, message in (("n.bif", "save as XMLBIF"), ("n.xml", "save as BIF"), ("n.json", r"End it in \.bif")):
        (tmp_path / name).write_text("old")
        with pytest.raises(TextBayesError, match=message):
            net.save(tmp_path / name)
        assert (tmp_path / name).read_text() == "old"


def test_dot_shows_the_arcs(lawn, tmp_path):
    lawn.save(tmp_path / "n.dot")
    assert (tmp_path / "n.dot").read_text() == lawn.to_dot()
    assert all(part in lawn.to_dot() for part in ('n0 [label="Rain"]', "n0 -> n1"))


def build(definition):
    return BayesianNetwork(*definition[1:], name=definition.name)


AWKWARD = st.sampled_from([*" ,;|(){}[]/*\\<>&'#=\t雨é", "//", "/*", "table", "default", "property", "]]>", "1"])
NAMES = st.lists(AWKWARD | st.characters(categories=["L", "N"]), min_size=1, max_size=4).map("".join)


@given(st.integers(0, 1000), st.lists(NAMES.filter(lambda n: n == n.strip()), min_size=7, max_size=7, unique=True))
def test_any_network_survives_a_round_trip(seed, names):
    plain = random_network(seed, count=4, zeros=0.2)
    rename = dict(zip(plain.variables, names, strict=False))
    net = BayesianNetwork(
        {rename[v]: names[4:][: len(states)] for v, states in plain.states.items()},
        {rename[v]: [rename[u] for u in given] for v, given in plain.parents.items()},
        {rename[v]: table for v, table in plain.tables.items()},
        name=names[0],
    )
    assert_same(build(bif.parse("".join(bif.write(net)))), net)
    assert_same(build(xmlbif.parse("".join(xmlbif.write(net)).encode())), net)


def test_a_mangled_file_loads_or_is_refused_in_words():
    rng, loaded = random.Random(0), 0
    for _ in range(1500):
        at, source = rng.randrange(len(LAWN)), rng.randrange(len(LAWN))
        text = LAWN[:at] + LAWN[source : source + rng.randrange(8)] + LAWN[at + rng.randrange(8) :]
        with contextlib.suppress(TextBayesError):
            assert all(np.allclose(table.sum(axis=-1), 1) for table in build(bif.parse(text)).tables.values())
            loaded += 1
    assert 0 < loaded < 750


def test_every_public_network_loads_and_survives_a_round_trip(data, tmp_path):
    paths = [path for path in (data / "networks").rglob("*.*") if path.suffix != ".md"]
    assert len(paths) >= 21
    for path in paths:
        net = BayesianNetwork.load(path)
        for name in ("copy.bif", "copy.xml.gz"):
            net.save(tmp_path / name)
            assert_same(BayesianNetwork.load(tmp_path / name), net)


def test_other_writers_agree_on_the_order_of_a_table(data, asia):
    folder = data / "networks" / "other-writers"
    dogs = [BayesianNetwork.load(folder / name) for name in ("javabayes-dog.bif", "agrum-dog.bifxml")]
    assert gap(dogs[0].marginals({"hear-bark": "true"}), dogs[1].marginals({"hear-bark": "true"})) < 1e-12
    assert np.array_equal(BayesianNetwork.load(folder / "agrum-asia.bif").tables["dyspnoea"], asia.tables["dysp"])
    assert gap(BayesianNetwork.load(folder.parent / "asia.bif.gz").marginals(), asia.marginals()) < 1e-12


@pytest.mark.parametrize("name", ["n.bif", "n.bifxml"])
def test_pyagrum_reads_what_is_written(asia, tmp_path, name):
    gum = pytest.importorskip("pyagrum")
    asia.save(tmp_path / name)
    peer = gum.getPosterior(gum.loadBN(str(tmp_path / name)), target="bronc", evs={"dysp": "yes"})
    assert peer[0] == pytest.approx(asia.marginals({"dysp": "yes"})["bronc"]["yes"], abs=1e-6)
