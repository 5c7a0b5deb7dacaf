"""The audit of labelled data: every check of training, a ranking of suspect labels, and overlap with test data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textbayes.analysis.cross_validation import fold_models
from textbayes.corpus.corpus import Corpus
from textbayes.datasets.formats import Data
from textbayes.datasets.label_columns import count_labels, rename_labels
from textbayes.datasets.reading import read, read_batches
from textbayes.datasets.records import Batch, Places, ReadOptions
from textbayes.errors import TextBayesError
from textbayes.labels import merge_classes, merge_labels
from textbayes.messages import listed, progress
from textbayes.models.answers import answer
from textbayes.models.options import Options
from textbayes.reports.evaluation import labelled_texts
from textbayes.reports.terminal import excerpt, paragraphs, table
from textbayes.text import strings
from textbayes.text.tokens import fingerprints
from textbayes.training.checks import Checks, Doubts, Finding
from textbayes.training.train import fit_corpus, tokenizer_for

KINDS = (
    "duplicates", "conflicts", "wordless", "tiny_classes", "look_alike_labels", "several_labels", "leaks", "suspects",
    "merged_labels", "overlap",
)  # fmt: skip
_FOLDS = 3


@dataclass(frozen=True, repr=False)
class Audit:
    """`print` it for a summary. `audit["leaks"]` gives the cases of one of `KINDS`."""

    documents: int
    unlabelled: int
    classes: int
    findings: list[Finding]

    def __getitem__(self, kind: str) -> list:
        return ({name: [] for name in KINDS} | {finding.kind: finding.items for finding in self.findings})[kind]

    @property
    def suspects(self) -> list[dict[str, Any]]:
        """The likely wrong labels, worst first."""
        return self["suspects"]

    def to_dict(self) -> dict[str, Any]:
        lines = [{"kind": kind, "serious": serious, "message": message} for kind, serious, message, _ in self.findings]
        return vars(self) | {"findings": lines} | {kind: self[kind] for kind in KINDS}

    def text(self, top: int = 20) -> str:
        """The findings, serious ones first, and the `top` suspects."""
        read = f"Audited {self.documents:,} documents in {self.classes:,} classes"
        findings = sorted(self.findings, key=lambda finding: not finding.serious)
        rows = [
            (s["place"] or s["position"], s["label"], s["likely"], f"{s['probability']:.1%}", s["text"])
            for s in self.suspects[:top]
        ]
        return paragraphs(
            [read + (f", {self.unlabelled:,} of them unlabelled." if self.unlabelled else ".")],
            [("! " if finding.serious else "- ") + finding.message for finding in findings] or ["Nothing to report."],
            table(("suspect", "label", "reads like", "probability", "text"), rows, "<<<><") if rows else (),
        )

    def __repr__(self) -> str:
        return self.text()


def audit(texts: Any, labels: Any, *, test: Any = None) -> Audit:
    """Check labelled documents before training on them. `test` is texts that should have no copy among them."""
    return _audit(texts, labels, None, test, None)


def audit_files(data: Data, test: Sequence[str], reading: ReadOptions) -> Audit:
    """The same on files. Without `test`, copies that two of the files share are reported as overlap."""
    progress("Reading")
    batch = Batch.concat(list(read_batches(data, reading, "label")))
    counts = count_labels(batch.labels)
    names = merge_labels(counts)
    held = read(test, replace(reading, label=None)) if test else None
    against = (None, None) if held is None else (held.texts, held.places)
    found = _audit(batch.texts, rename_labels(batch.labels, names), batch.places, *against)
    if merged := [{"label": old, "into": new, "documents": counts[old]} for old, new in names.items() if old != new]:
        shown = listed(f"{item['label']!r} as {item['into']!r}" for item in merged)
        found.findings.append(
            Finding("merged_labels", False, f"Labels typed in several ways are read as one: {shown}.", merged)
        )
    return found


def _audit(texts: Any, labels: Any, places: Places | None, test: Any, test_places: Places | None) -> Audit:
    texts, classes, codes = labelled_texts(texts, labels)
    classes, codes = merge_classes(classes, codes)
    if not len(classes):
        raise TextBayesError("No document has a label, so there is nothing to audit. Is this the label column?")
    options = Options()
    corpus = Corpus.of(texts, codes, classes, np.ones(len(codes)), tokenizer_for(texts, options), options)
    checks = Checks(corpus, places)
    findings = checks.findings(_doubts(corpus, texts, options))
    found = Audit(len(codes), int((codes < 0).sum()), len(classes), findings)
    shown = strings.take(texts, np.array([suspect["position"] for suspect in found.suspects], np.int64))
    for suspect, text in zip(found.suspects, strings.as_strings(shown), strict=True):
        suspect |= {"place": str(places[suspect["position"]]) if places else None, "text": excerpt(text)}
    if test is not None:
        findings += _test_overlap(checks, fingerprints(test), test_places)
    elif places:
        findings += _file_overlap(found["duplicates"], places)
    return found


def _doubts(corpus: Corpus, texts: strings.Texts, options: Options) -> Doubts:
    """From training's own held-out scores or, where those cover only a sample of the documents, from folds."""
    sizes = np.bincount(corpus.labels[corpus.distinct])
    if np.count_nonzero(sizes) < 2 or sizes.max() < 2:
        return Doubts(*np.zeros((4, 0), np.int64))
    if len(corpus.probes) == sizes[sizes > 1].sum():
        rows = np.flatnonzero(corpus.labels >= 0)
        labelled = corpus if len(rows) == len(corpus.labels) else corpus.take(rows)
        doubts = Doubts.of(labelled, fit_corpus(labelled, options))
        return doubts._replace(rows=rows[doubts.rows])
    labels, parts = np.full(len(corpus.labels), -1), []
    labels[corpus.distinct] = corpus.labels[corpus.distinct]
    kept = np.flatnonzero((labels >= 0) & (sizes[labels] > 1))
    texts, labels = strings.take(texts, kept), labels[kept]
    for rows, model in fold_models(texts, np.arange(corpus.n_classes), labels, options, _FOLDS):
        rows = rows[np.isin(labels[rows], model.classes)]
        found = answer(model, strings.take(texts, rows), truth=np.searchsorted(model.classes, labels[rows]))
        parts.append((kept[rows], model.classes[found.classes[:, 0]], found.probabilities[:, 0], found.of_truth))
    return Doubts(*map(np.concatenate, zip(*parts, strict=True)))


def _test_overlap(checks: Checks, prints: np.ndarray, places: Places | None) -> list[Finding]:
    known, first = np.unique(checks.corpus.fingerprints, return_index=True)
    rows = np.flatnonzero(np.isin(prints, known) & (prints != fingerprints([""])[0]))
    pairs = zip(first[np.searchsorted(known, prints[rows])].tolist(), rows.tolist(), strict=True)
    if not (items := [{"position": position, "test_position": row} for position, row in pairs]):
        return []
    where = places[rows[0]] if places else f"test position {rows[0]}"
    message = (
        f"Overlap: {len(rows):,} of {len(prints):,} test documents are in the training data too, flattering a test. "
        f"The first is {where}, a copy of {checks.where([items[0]['position']])}."
    )
    return [Finding("overlap", True, message, items)]


def _file_overlap(duplicates: list[list[int]], places: Places) -> list[Finding]:
    """Files that are one document each are no splits, so their copies are only duplicates."""
    shared: dict[tuple[str, str], list[dict[str, int]]] = defaultdict(list)
    for first, *others in duplicates:
        for row in others:
            if places[row].row and places[row].file != places[first].file:
                shared[places[row].file, places[first].file].append({"position": first, "test_position": row})
    if not shared:
        return []
    shown = listed(
        f"{len(items):,} in {later} are in {earlier} too, such as {places[items[0]['test_position']]}"
        for (later, earlier), items in shared.items()
    )
    message = f"Overlap between files, which flatters a test of one on another: {shown}."
    return [Finding("overlap", True, message, [item for items in shared.values() for item in items])]
