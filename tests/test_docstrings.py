"""The public names have numpydoc that matches their signatures, and examples that run."""

import ast
import doctest
import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest

import textbayes as tb
from textbayes.network.discrete_model import DiscreteModel
from textbayes.results import Result

ROOT = Path(__file__).parent.parent
NAMES = [name for name in tb.__all__ if name != "TextBayesError"]


def own_members(cls):
    """The public attributes that this package, and not a base class from elsewhere, gives a class.

    `DiscreteModel` is what the algorithms of inference see of a network, and is not for users.
    """
    members = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("textbayes.") and base is not DiscreteModel:
            members |= vars(base)
    generated = re.compile(r"_.*|set_\w+_request")
    return {name: member for name, member in members.items() if not generated.fullmatch(name)}


def callables():
    """Each public function, method and estimator's constructor, by name."""
    found = {}
    for name in NAMES:
        value = getattr(tb, name)
        if not inspect.isclass(value) or hasattr(value, "get_params"):
            found[name] = value
        if inspect.isclass(value):
            found |= {
                f"{name}.{key}": member for key, member in own_members(value).items() if inspect.isfunction(member)
            }
    return found


CALLABLES = callables()


def section(value, title):
    """The names in a section of a docstring, each with its type and its description."""
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-+$|\Z)", inspect.getdoc(value) or "", re.S | re.M)
    entries = {}
    for line, description in re.findall(r"^(\S.*)\n?((?: .*\n?)*)", found[1] if found else "", re.M):
        names, _, kind = line.partition(" : ")
        entries |= dict.fromkeys(names.split(", "), (kind, description.strip()))
    return entries


@pytest.mark.parametrize("name", CALLABLES)
def test_parameters_are_those_of_the_signature(name):
    documented = section(CALLABLES[name], "Parameters")
    parameters = [p for p in inspect.signature(CALLABLES[name]).parameters.values() if p.name != "self"]
    assert list(documented) == [f"**{p.name}" if p.kind is p.VAR_KEYWORD else p.name for p in parameters]
    assert all(description for _, description in documented.values())
    for parameter in parameters:
        if parameter.kind is not parameter.VAR_KEYWORD:
            kind, has_default, default = documented[parameter.name][0].partition(", default=")
            assert kind, parameter.name
            assert (ast.literal_eval(default) if has_default else parameter.empty) == parameter.default, parameter.name


@pytest.mark.parametrize("name", [name for name, value in CALLABLES.items() if inspect.isfunction(value)])
def test_what_is_returned_has_a_type_and_a_description(name):
    returned = inspect.signature(CALLABLES[name]).return_annotation
    assert returned is not inspect.Signature.empty and str(returned) not in ("Any", "typing.Any")
    descriptions = [description for _, description in section(CALLABLES[name], "Returns").values()]
    assert bool(descriptions) == (returned is not None) and all(descriptions)


@pytest.mark.parametrize("name", [name for name in NAMES if inspect.isclass(getattr(tb, name))])
def test_attributes_are_listed(name):
    cls = getattr(tb, name)
    members = own_members(cls)
    attributes = {key for key, member in members.items() if isinstance(member, property | cached_property)}
    fields = (*getattr(cls, "__dataclass_fields__", ()), *getattr(cls, "_fields", ()))
    attributes |= {field for field in fields if not field.startswith("_")}
    documented = section(cls, "Attributes")
    assert attributes <= documented.keys()
    assert all(kind and description for kind, description in documented.values())
    if fields:
        assert documented.keys() <= attributes


def needs_example(value):
    """A result needs none, since the function that returns it has one."""
    return not (inspect.isclass(value) and issubclass(value, Result | tuple))


PUBLIC = {name: getattr(tb, name) for name in NAMES}
EXAMPLES = {name: value for name, value in (CALLABLES | PUBLIC).items() if ">>>" in (value.__doc__ or "")}


def test_every_function_and_estimator_has_an_example():
    assert [name for name, value in PUBLIC.items() if needs_example(value) and name not in EXAMPLES] == []


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_run(name, tmp_path, monkeypatch):
    (tmp_path / "corpora").symlink_to(ROOT / "corpora")
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(EXAMPLES[name])
    examples = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert "Examples\n--------" in text and attempted and not failed
