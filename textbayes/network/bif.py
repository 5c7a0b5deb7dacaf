"""BIF, the Bayesian Interchange Format, in the dialects of bnlearn, JavaBayes and aGrUM.

A table is given as labelled rows, with a `default` for the rest, or as one flat `table` in which the variable changes
slowest and the last parent fastest. Properties are skipped.

Some writers separate names by spaces. Others separate them by commas, and leave spaces and parentheses in a name
unquoted. Each list is read in the way that agrees with what the file declares.
"""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from textbayes.errors import TextBayesError
from textbayes.network.discrete_model import Definition, DiscreteModel, check_room, unknown_state

_GAP = re.compile(r"(?:[\s,|]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(r'"[^"\n]*"|[{}();]|(?:[^\s,|{}();"/]|/(?![/*]))++')
_TYPE = re.compile(r"discrete\s*\[\s*([0-9]{1,9})\s*\]")
_PROPERTY = re.compile(r'(?:"[^"\n]*"|[^;])*+;')
_PLAIN = re.compile(r'(?:[^\s,|{}();"/]|/(?![/*]))+')
_PUNCTUATION = ("", "{", "}", "(", ")", ";")
_NUMBER_AHEAD = re.compile(r"\s*[-+.0-9]")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_KEYWORDS = ("network", "variable", "probability", "property", "type", "discrete", "table", "default")


@dataclass
class _Names:
    """A list of names, read in both ways: cut at every gap, and cut at commas and bars only."""

    words: list[str] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)

    def expecting(self, count: int) -> list[str]:
        return self.phrases if len(self.phrases) == count else self.words


@dataclass
class _Block:
    """A probability block as written. Each entry is (its offset, its keyword or its row's labels, its numbers)."""

    offset: int
    heading: _Names
    parents: list[str] = field(default_factory=list)
    entries: list[tuple[int, str | _Names, list[float]]] = field(default_factory=list)


def parse(text: str) -> Definition:
    return _Parser(text).definition()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.start, self.end = text, 0, 0
        self.name = "network"
        self.parentheses_in_states = False
        self.states: dict[str, list[str]] = {}
        self.unnamed_blocks: list[_Block] = []
        self.blocks: dict[str, _Block] = {}

    def definition(self) -> Definition:
        readers = {"network": self._network, "variable": self._variable, "probability": self._probability}
        while token := self._next():
            if token not in readers:
                raise self._unexpected(token, "network, variable or probability")
            readers[token]()
        self._name_blocks()
        shapes = {variable: self._shape(variable, block) for variable, block in self.blocks.items()}
        check_room(shapes)
        tables = {variable: self._table(variable, block, shapes[variable]) for variable, block in self.blocks.items()}
        parents = {variable: block.parents for variable, block in self.blocks.items()}
        return Definition(self.name, self.states, parents, tables)

    def _network(self) -> None:
        self.name = " ".join(self._names("{").phrases)
        for token in self._statements():
            raise self._unexpected(token, "property or }")

    def _variable(self) -> None:
        name = " ".join(self._names("{").phrases)
        if name in self.states:
            raise self._error(f"The variable {name!r} is declared twice.")
        for token in self._statements():
            if token != "type" or name in self.states:
                raise self._unexpected(token, "one type, or a property")
            declared = _TYPE.fullmatch(" ".join(self._names("{").phrases))
            if not declared:
                raise self._error(f"The type of {name!r} must read like: type discrete [ 2 ] {{ yes, no }};")
            self.states[name] = self._names("}").expecting(int(declared[1]))
            if int(declared[1]) != len(self.states[name]):
                raise self._error(f"{name!r} is said to have {declared[1]} states, but lists {len(self.states[name])}.")
        self.states.setdefault(name, [])

    def _probability(self) -> None:
        self._expect("(")
        block = _Block(self.start, self._names(")"))
        self.unnamed_blocks.append(block)
        self._expect("{")
        for token in self._statements():
            if token not in ("(", "table", "default"):
                raise self._unexpected(token, "table, default, or a row such as (yes) 0.9, 0.1;")
            offset = self.start
            key = self._names(")", row=True) if token == "(" else token
            block.entries.append((offset, key, self._numbers()))

    def _name_blocks(self) -> None:
        """Find each block's variable and parents. This waits for the end, as a variable may be declared after use."""
        for block in self.unnamed_blocks:
            declared = all(phrase in self.states for phrase in block.heading.phrases)
            variable, *block.parents = (block.heading.phrases if declared else block.heading.words) or [""]
            if variable in self.blocks:
                raise self._error(f"{variable!r} has a second probability block.", block.offset)
            self.blocks[variable] = block

    def _shape(self, variable: str, block: _Block) -> list[int]:
        for name in (variable, *block.parents):
            if not self.states.get(name):
                raise self._error(f"The variable {name!r} is not declared with its states.", block.offset)
        return [len(self.states[name]) for name in (*block.parents, variable)]

    def _table(self, variable: str, block: _Block, shape: list[int]) -> np.ndarray:
        table, given = np.zeros(shape), np.zeros(shape[:-1], dtype=bool)
        codes = [{state: k for k, state in enumerate(self.states[parent])} for parent in block.parents]
        default = None
        for offset, key, numbers in block.entries:
            self.start = offset
            wanted = math.prod(shape) if key == "table" else shape[-1]
            if len(numbers) != wanted:
                raise self._error(f"The table of {variable!r} needs {wanted} numbers here, not {len(numbers)}.")
            if key == "default":
                default = numbers
                continue
            row = () if isinstance(key, str) else self._row(variable, key.expecting(len(codes)), codes)
            if given[row].any():
                raise self._error(f"The table of {variable!r} already has these numbers. Give each row once.")
            table[row] = np.reshape(numbers, (shape[-1], -1)).T.reshape(shape) if key == "table" else numbers
            given[row] = True
        if default:
            table[~given] = default
        elif not given.all():
            first = zip(block.parents, np.unravel_index(given.argmin(), given.shape), strict=True)
            labels = ", ".join(self.states[parent][k] for parent, k in first)
            raise self._error(f"The table of {variable!r} lacks the row ({labels}).", block.offset)
        return table

    def _row(self, variable: str, labels: list[str], codes: list[dict[str, int]]) -> tuple[int, ...]:
        if len(labels) != len(codes):
            raise self._error(f"A row of {variable!r} must name one state for each of its {len(codes)} parents.")
        for parent, label, known in zip(self.blocks[variable].parents, labels, codes, strict=True):
            if label not in known:
                raise self._error(str(unknown_state(parent, label, list(known))))
        return tuple(known[label] for label, known in zip(labels, codes, strict=True))

    def _statements(self) -> Iterator[str]:
        """The first token of each statement up to the closing brace, other than properties."""
        while (token := self._next()) != "}":
            if token == "property":
                if not (rest := _PROPERTY.match(self.text, self.end)):
                    raise self._error("This property does not end with a semicolon.")
                self.end = rest.end()
            elif token != ";":
                yield token

    def _names(self, closing: str, row: bool = False) -> _Names:
        """The names up to the token `closing`. `row` says that they are the states in front of a row of numbers."""
        names, previous_end = _Names(), self.end
        # A state such as the interval (0_5] may hold parentheses, even unmatched. Its row's numbers show where it ends.
        loose = closing == "}" or (row and self.parentheses_in_states)
        while True:
            token = self._next()
            if token == closing and not (row and loose and not _NUMBER_AHEAD.match(self.text, self.end)):
                return names
            if loose and token in ("(", ")"):
                self.parentheses_in_states = True
            elif token in _PUNCTUATION:
                raise self._unexpected(token, closing)
            word, gap = token.strip('"'), self.text[previous_end : self.start]
            names.words.append(word)
            if not names.phrases or "," in gap or "|" in gap:
                names.phrases.append(word)
            else:
                names.phrases[-1] += f"{gap}{word}" if not gap.strip(" ") else f" {word}"
            previous_end = self.end

    def _numbers(self) -> list[float]:
        numbers = []
        while (token := self._next()) != ";":
            try:
                numbers.append(float(token))
            except ValueError:
                raise self._unexpected(token, "a number or a semicolon") from None
        return numbers

    def _expect(self, wanted: str) -> None:
        if (token := self._next()) != wanted:
            raise self._unexpected(token, wanted)

    def _next(self) -> str:
        """The next token, which is empty at the end of the text."""
        gap = _GAP.match(self.text, self.end)
        self.start = gap.end() if gap else self.end
        if found := _TOKEN.match(self.text, self.start):
            self.end = found.end()
            return found[0]
        if self.start < len(self.text):
            raise self._error("A quotation or a comment starts here and is never closed.")
        return ""

    def _unexpected(self, token: str, wanted: str) -> TextBayesError:
        return self._error(f"Found {repr(token[:40]) if token else 'the end of the file'} where BIF has {wanted}.")

    def _error(self, cause: str, offset: int | None = None) -> TextBayesError:
        line = self.text.count("\n", 0, self.start if offset is None else offset) + 1
        return TextBayesError(f"line {line}: {cause}")


def write(model: DiscreteModel) -> Iterator[str]:
    """The lines of a file in bnlearn's dialect. Numbers are written in full, so they read back unchanged."""
    states = {variable: list(map(_word, names)) for variable, names in model.states.items()}
    yield f"network {_network_name(model.name)} {{\n}}\n"
    for variable, names in states.items():
        yield f"variable {_word(variable)} {{\n  type discrete [ {len(names)} ] {{ {', '.join(names)} }};\n}}\n"
    for variable, parents in model.parents.items():
        given = f" | {', '.join(map(_word, parents))}" if parents else ""
        yield f"probability ( {_word(variable)}{given} ) {{\n"
        rows = model.tables[variable].reshape(-1, len(states[variable]))
        for labels, row in zip(itertools.product(*(states[parent] for parent in parents)), rows, strict=True):
            head = f"({', '.join(labels)})" if parents else "table"
            yield f"  {head} {', '.join(map(repr, row.tolist()))};\n"
        yield "}\n"


def _network_name(name: str) -> str:
    """aGrUM needs quotes around a network's name unless it is an identifier, which a keyword is not."""
    if _IDENTIFIER.fullmatch(name) and name not in _KEYWORDS:
        return name
    return '"' + _word(name).strip('"') + '"'


def _word(name: str) -> str:
    if re.search('["\n\ud800-\udfff]', name):
        raise TextBayesError(
            f"BIF has no way to write the name {name!r}. Rename it, or, for a quotation mark or a line break, "
            "save as XMLBIF (.xml)."
        )
    return name if _PLAIN.fullmatch(name) else f'"{name}"'
