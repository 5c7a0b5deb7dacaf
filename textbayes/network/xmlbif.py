"""XMLBIF 0.3. In a table the variable changes fastest, then the last parent. Properties are skipped."""

import math
import re
from collections.abc import Iterator
from xml.etree import ElementTree

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.network.discrete_model import Definition, DiscreteModel, check_room

_NOT_XML = re.compile(r"^\s|\s$|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def parse(content: bytes) -> Definition:
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise TextBayesError(f"This is not well-formed XML ({error}).") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].upper()
    networks = list(root.iter("NETWORK"))
    if len(networks) != 1:
        raise TextBayesError(f"An XMLBIF file holds one NETWORK element; this one has {len(networks)}.")
    found = Definition(" ".join(_texts(networks[0], "NAME")), {}, {}, {})
    for element in networks[0].findall("VARIABLE"):
        name = _text(element, "NAME")
        if name in found.states:
            raise TextBayesError(f"The variable {name!r} is declared twice.")
        if (kind := element.get("TYPE", "nature").lower()) in ("decision", "utility"):
            raise TextBayesError(f"{name!r} is a {kind} node. Keep only chance nodes, and give utilities to decide().")
        found.states[name] = _texts(element, "OUTCOME", "VALUE")
    for element in networks[0]:
        if element.tag in ("DEFINITION", "PROBABILITY"):
            _add_table(element, found)
    return found


def _add_table(element: ElementTree.Element, found: Definition) -> None:
    variable, parents = _text(element, "FOR"), _texts(element, "GIVEN")
    if variable in found.tables:
        raise TextBayesError(f"{variable!r} has a second DEFINITION.")
    for name in (variable, *parents):
        if name not in found.states:
            raise TextBayesError(f"The DEFINITION of {variable!r} names {name!r}, which is not declared.")
    shape = [len(found.states[name]) for name in (*parents, variable)]
    check_room({variable: shape})
    try:
        numbers = np.array(" ".join(_texts(element, "TABLE")).replace(",", " ").split(), dtype=float)
    except ValueError as error:
        raise TextBayesError(f"The table of {variable!r} must hold only numbers ({error}).") from None
    if len(numbers) != math.prod(shape):
        raise TextBayesError(f"The table of {variable!r} needs {math.prod(shape)} numbers, not {len(numbers)}.")
    found.parents[variable], found.tables[variable] = parents, numbers.reshape(shape)


def _texts(element: ElementTree.Element, *tags: str) -> list[str]:
    return [(child.text or "").strip() for child in element if child.tag in tags]


def _text(element: ElementTree.Element, tag: str) -> str:
    if len(texts := _texts(element, tag)) != 1:
        raise TextBayesError(f"Each {element.tag} needs one {tag}, but one has {len(texts)}.")
    return texts[0]


def write(model: DiscreteModel) -> Iterator[str]:
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>\n{_element("NAME", model.name)}'
    for variable, states in model.states.items():
        yield f'<VARIABLE TYPE="nature">\n{_element("NAME", variable)}'
        yield from (_element("OUTCOME", state) for state in states)
        yield "</VARIABLE>\n"
    for variable, table in model.tables.items():
        yield f"<DEFINITION>\n{_element('FOR', variable)}"
        yield from (_element("GIVEN", parent) for parent in model.parents[variable])
        yield "  <TABLE>\n"
        yield from (f"    {' '.join(map(repr, row.tolist()))}\n" for row in table.reshape(-1, table.shape[-1]))
        yield "  </TABLE>\n</DEFINITION>\n"
    yield "</NETWORK>\n</BIF>\n"


def _element(tag: str, name: str) -> str:
    if _NOT_XML.search(name):
        raise TextBayesError(
            f"XMLBIF has no way to write the name {name!r}, which has a control character or a space at one end. "
            "Rename it, or save as BIF (.bif)."
        )
    element = ElementTree.Element(tag)
    element.text = name
    return f"  {ElementTree.tostring(element, encoding='unicode')}\n"
