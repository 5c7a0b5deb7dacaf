"""Finding the columns that hold the text, the label, the number and the group."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable, Sequence

import pyarrow as pa

from textbayes.datasets.arrays import as_text, from_numpy, is_blank
from textbayes.datasets.records import Column, Need, ReadOptions, Roles, is_unnamed
from textbayes.errors import TextBayesError
from textbayes.messages import note

_SAMPLE_ROWS = 1000
_UNSPACED = re.compile(r"[^\x00-\u0dff]{4}")
"""A run in a script that needs no spaces: Thai and most of what follows it in Unicode."""
_IDENTIFIER = re.compile(r"(.*[ _])?id|index|unnamed: \d+|file|url")
_ANSWERS = re.compile(r"(label|probability)(_\d+)?|flag|best_guess|rival|score|baseline|words_(for|against)|rest")
"""The columns that `classify` adds."""


class MissingColumn(TextBayesError):
    """A file lacks a column that the job needs."""


def name_key(name: str) -> str:
    """What is left of a column's name when case, outer spaces and character width don't matter."""
    return unicodedata.normalize("NFKC", name[:200]).strip().casefold()


def known_names(options: ReadOptions) -> set[str]:
    """The names by which a header row is recognised."""
    return {
        "text",
        "label",
        "target",
        *(name_key(name) for name in (*options.usual.text, options.usual.label) if name),
        *(name_key(c) for c in options.named if not str(c).isdecimal() and isinstance(c, str)),
    }


def unique_names(header: Sequence[str]) -> list[str]:
    """A column without a name is `column_3`, and a second `note` is `note_2`."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def find_column(names: Sequence[str], column: Column) -> str | None:
    """The name that `column` stands for: itself, the same in another case, or the name at that number."""
    if isinstance(column, str):
        if column in names:
            return column
        if alike := [name for name in names if name_key(name) == name_key(column)]:
            return alike[0]
    number = int(column) if str(column).isdecimal() else 0
    return names[number - 1] if 0 < number <= len(names) else None


def require_column(names: Sequence[str], column: Column, file: str, option: str) -> str:
    """As `find_column`, or a refusal that lists the columns and shows the option to type."""
    if (name := find_column(names, column)) is None:
        raise MissingColumn(f"{file} has no column {column!r}. {_listing(names)} Choose one with {option} COLUMN.")
    return name


def is_prose(cell: str) -> bool:
    """Whether a cell reads like running text, unlike a number, a date, an address or a code."""
    start = cell[:300]
    return sum(any(map(str.isalpha, word)) for word in start.split()[:9]) > 1 or bool(_UNSPACED.search(start))


def find_roles(table: pa.Table, file: str, options: ReadOptions, need: Need, beside: Collection[str] = ()) -> Roles:
    """Columns are those named, or else the usual ones, or `text`, `label` and `target`, or the only ones that fit.

    `beside` is the columns that earlier files had beside their labels. A file with no others is unlabelled.
    """
    names = table.column_names

    def chosen(column: Column | None, role: str) -> str | None:
        return None if column is None else require_column(names, column, file, f"--{role}")

    text = [require_column(names, column, file, "--text") for column in options.text_columns]
    answers = {"label": chosen(options.label, "label"), "target": chosen(options.target, "target")}
    group = chosen(options.group, "group")
    answer = "target" if need == "target" else "label"
    if answers[answer] in text:
        raise TextBayesError(f"{file}: {answers[answer]!r} can't be both --text and --{answer}. Name two columns.")
    free = [name for name in names if name not in (*text, *answers.values(), group)]
    named = [*text, answers[answer]]
    text = text or _all_named(free, options.usual.text) or _all_named(free, ["text"])
    free = [name for name in free if name not in text]
    if not answers[answer]:
        answers[answer] = find_column(free, "target") if need == "target" else _label(table, free, options.usual)
    ours = {*_classify_columns(names), *_suggest_columns(table)}
    free = [name for name in free if name not in (*answers.values(), *ours)]

    text = text or [_guess_text(table, free, file)]
    free = [name for name in free if name not in text]
    if not answers[answer] and need != "text":
        free = [name for name in free if name not in beside or _is_partly_labelled(table, name)]
        if not beside or _samples(table, free):
            answers[answer] = _guess_answer(table, free, file, answer)
    elif not answers[answer] and options.labels:
        partly = [name for name in _samples(table, free) if _is_partly_labelled(table, name)]
        answers[answer] = partly[0] if len(partly) == 1 else None

    wanted = need != "text" or options.labels == "sought"
    used = [*(("text", name) for name in text), (answer, answers[answer] if wanted else None)]
    found = [f"--{role} {_typed(name)}" for role, name in used if name and name not in named and name_key(name) != role]
    if found and len(names) > 1:
        note(f"{file}: using {' '.join(found)}.")
    label = answers["label"]
    if wanted and need != "target" and options.label is None:
        _note_labels(table, file, label, [name for name in names if name not in (*text, *ours, group)], need)
    filled_in = "label" if wanted and label and label != "label" and "label" in _suggest_columns(table) else None
    if filled_in:
        note(f"{file}: a row with nothing under {label!r} takes what was filled in under 'label'.")
    return Roles(tuple(text), label, answers["target"], group, filled_in)


def holds_labels(table: pa.Table) -> bool:
    """Whether somebody may have typed labels into this table."""
    names = table.column_names
    if "position" in names:
        likely = [name for name in names[names.index("position") + 1 :] if name != "guess"]
    else:
        likely = [name for name, cells in _samples(table, names).items() if _is_categorical(cells)]
    return any(len(_filled(table, name)) for name in (*likely, *_all_named(names, ["label"])))


def _all_named(names: Sequence[str], wanted: Iterable[str | None]) -> list[str]:
    """The columns with these names, or none unless all are there."""
    spelled = {name_key(name): name for name in reversed(names)}
    found = [name if name in names else spelled.get(name_key(name), "") for name in wanted if name]
    return found if all(found) else []


def _classify_columns(names: list[str]) -> list[str]:
    """The columns that `classify` wrote, if this is its output."""
    starts = (j for j in range(len(names)) if names[j : j + 3] == ["label", "probability", "flag"])
    return list(filter(_ANSWERS.fullmatch, names[next(starts, len(names)) :]))


def _suggest_columns(table: pa.Table) -> list[str]:
    """The columns that `suggest` wrote, if this is its output. The last is the one to fill in."""
    names = table.column_names
    last = names[names.index("position") :] if "position" in names else []
    if len(last) < 2 or last[1:-1] not in ([], ["guess"]):
        return []
    sizes = {name: sum(map(len, cells)) for name, cells in _samples(table, names).items()}
    after_text = any(size > sizes.get(last[-1], 0) for name, size in sizes.items() if name not in last)
    return last if after_text and all(map(str.isdecimal, _filled(table, "position").to_pylist())) else []


def _label(table: pa.Table, free: list[str], usual: Roles) -> str | None:
    """Of the columns known for labels by name or place, the first that has any. People's come before a model's."""
    known = [usual.label, "label", *_suggest_columns(table)[-1:]]
    if _classify_columns(table.column_names):
        earlier = None if "input_flag" in free else "input_label"  # With a flag, it is an earlier run's answer.
        known = [*(name for name in known if name != "label"), earlier, "label"]
    found = list(dict.fromkeys(name for each in known for name in _all_named(free, [each])))
    filled = (name for name in found if len(found) == 1 or len(_filled(table, name)))
    return next(filled, found[0] if found else None)


def _note_labels(table: pa.Table, file: str, label: str | None, others: list[str], need: Need) -> None:
    """Say so where the labels that were found may not be the ones that the user means."""
    if _classify_columns(table.column_names) and label != "label":
        note(f"{file}: 'label' holds classify's answers, and is not read. If you corrected them, give --label label.")
    elif _classify_columns(table.column_names):
        note(
            f"{file}: taking classify's own answers in 'label' for the truth, which is right only if you checked them. "
            f"To read other labels, give {_label_options(table, others) or '--label COLUMN'}."
        )
    elif label is None or (_suggest_columns(table) and not len(_filled(table, label))):
        if choices := _label_options(table, others):
            note(f"{file}: no labels found. If it has some, say where, as in {choices}.")
        elif need == "label":
            note(f"{file}: no labels found.")


def _label_options(table: pa.Table, names: list[str]) -> str:
    """The option to type for each column of short values, likeliest first."""
    samples = {name: cells for name, cells in _samples(table, names).items() if _is_short(cells)}
    kinds = {name: len(set(cells)) for name, cells in samples.items()}
    ranked = sorted(samples, key=lambda name: (any(map(is_prose, samples[name])), kinds[name] == 1, kinds[name]))
    sizes = {name: len(_filled(table, name).unique()) for name in ranked[:3]}
    return " or ".join(f"--label {_typed(name)} ({size:,} distinct)" for name, size in sizes.items())


def _guess_text(table: pa.Table, names: list[str], file: str) -> str:
    if len(names) == table.num_columns == 1:
        return names[0]
    samples = {name: cells for name, cells in _samples(table, names).items() if not _is_numeric(cells)}
    wordy = [name for name, cells in samples.items() if 2 * sum(map(is_prose, cells)) > len(cells)]
    varied = [name for name in wordy or samples if not _is_categorical(samples[name])] or wordy
    if len(varied) == 1:
        return varied[0]
    likely = " ".join(f"--text {_typed(name)}" for name in varied[:3]) or "--text COLUMN"
    raise MissingColumn(
        f"{file} has no column 'text'. {_listing(table.column_names)} Say which to read, as in {likely}."
    )


def _guess_answer(table: pa.Table, names: list[str], file: str, role: str) -> str:
    """The label or number is guessed only where the file has nothing else that it could be."""
    samples = _samples(table, names)
    fits = _is_categorical if role == "label" else _is_numeric
    likely = [name for name, cells in samples.items() if fits(cells)]
    if len(samples) == len(likely) == 1:
        return likely[0]
    example = _label_options(table, names) if role == "label" else likely and f"--target {_typed(likely[0])}"
    example = example or f"--{role} COLUMN"
    pool = " A table without labels goes after one with them." if role == "label" and not likely else ""
    raise MissingColumn(
        f"{file} has no column {role!r}. {_listing(table.column_names)} Say which holds the {role}s, as in {example}."
        + pool
    )


def _samples(table: pa.Table, names: Iterable[str]) -> dict[str, list[str]]:
    """Some values of each column, except identifiers, and spill-over columns with no name and next to no values."""
    names = [name for name in names if not _IDENTIFIER.fullmatch(name_key(name))]
    filled = {name: _filled(table, name) for name in names}
    least = {name: len(table) // 20 if is_unnamed(name) else 0 for name in names}
    return {name: cells[:_SAMPLE_ROWS].to_pylist() for name, cells in filled.items() if len(cells) > least[name]}


def _filled(table: pa.Table, name: str) -> pa.Array:
    cells = as_text(table[name])
    return cells.filter(from_numpy(~is_blank(cells)))


def _is_partly_labelled(table: pa.Table, name: str) -> bool:
    cells = _filled(table, name)
    return 2 * len(cells) < len(table) and _is_categorical(cells[:_SAMPLE_ROWS].to_pylist())


def _is_categorical(cells: list[str]) -> bool:
    return len(set(cells)) < min(len(cells), 0.6 * len(cells) + 1) and _is_short(cells)


def _is_short(cells: list[str]) -> bool:
    return sum(map(len, cells)) < 40 * len(cells)


def _is_numeric(cells: list[str]) -> bool:
    return 2 * sum(bool(re.fullmatch(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*", cell)) for cell in cells) > len(cells)


def _typed(name: str) -> str:
    return name.removeprefix("column_") if is_unnamed(name) else shlex.quote(name)


def _listing(names: Sequence[str]) -> str:
    shown = ", ".join(f"{number} {name[:40]!r}" for number, name in enumerate(names[:30], 1))
    return f"Its columns are: {shown}{', ...' if len(names) > 30 else ''}."
