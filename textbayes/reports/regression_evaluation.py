"""Testing a text regression on documents with targets, and testing its settings by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from textbayes.corpus.targets import read_targets, texts_and_targets
from textbayes.datasets.records import Batch, Places, ReadOptions
from textbayes.errors import TextBayesError
from textbayes.learners.regression.intervals import LEVEL
from textbayes.messages import progress
from textbayes.models.options import Options
from textbayes.models.regressor import Regressor
from textbayes.reports.regression_metrics import Miss, RegressionEvaluation, root_mean_square
from textbayes.text import strings

MISSES = 20


def evaluate_regressor(model: Regressor, texts: Any, targets: Any) -> RegressionEvaluation:
    scorer, (texts, targets) = _Scorer(), texts_and_targets(texts, targets)
    scorer.add(model, texts, targets, np.flatnonzero(~np.isnan(targets)))
    return scorer.finish(len(targets), LEVEL)


def evaluate_regression_files(
    model: Regressor | Options, data: Sequence[str], reading: ReadOptions, folds: int | None, level: float | None
) -> RegressionEvaluation:
    """Test a model on files, a batch at a time, or test settings in `folds`."""
    level = level or LEVEL
    if isinstance(model, Options):
        whole = Batch.concat([batch for batch, _ in read_targets(data, reading)])
        return cross_validate_regressor(
            model, whole.texts, whole.targets, folds or 0, whole.groups, level, whole.places
        )
    scorer, seen, reading = _Scorer(), 0, replace(reading, target=reading.target or model.target)
    for batch, targets in read_targets(data, reading):
        scorer.add(model, batch.texts, targets, np.flatnonzero(~np.isnan(targets)), batch.places, seen)
        seen += len(batch)
        progress(f"Tested {seen:,} documents")
    return scorer.finish(seen, level)


def cross_validate_regressor(
    options: Options,
    texts: Any,
    targets: Any,
    count: int,
    groups: Any,
    level: float = LEVEL,
    places: Places | None = None,
) -> RegressionEvaluation:
    """Copies of a text are never on both sides of a fold, and nor are documents that share a value in `groups`."""
    from textbayes.analysis.cross_validation import assign_folds, group_numbers
    from textbayes.text.tokens import fingerprints
    from textbayes.training.regression import train_regressor

    scorer, (texts, targets) = _Scorer(), texts_and_targets(texts, targets)
    known, prints = ~np.isnan(targets), fingerprints(texts)
    _require_targets(known.sum())
    folds = assign_folds(prints, np.where(known, 0, -1), count, group_numbers(groups, len(texts)))
    for fold in range(count):
        progress(f"Fold {fold + 1} of {count}")
        used = np.flatnonzero(known & ~np.isin(prints, prints[folds == fold]))
        if len(used) < 2:
            raise TextBayesError(f"Without fold {fold + 1}, fewer than 2 documents are left to learn from. Add more.")
        model = train_regressor(strings.take(texts, used), targets[used], options)
        scorer.add(model, texts, targets, np.flatnonzero(known & (folds == fold)), places)
    return scorer.finish(len(targets), level, folds=True)


def _require_targets(count: int) -> None:
    if not count:
        raise TextBayesError("No document has a target, so there is nothing to test. Is this the target column?")


class _Scorer:
    """Gathers the answers of one or more models."""

    def __init__(self) -> None:
        self.parts: list[tuple[np.ndarray, ...]] = []
        self.misses: list[Miss] = []

    def add(
        self,
        model: Regressor,
        texts: strings.Texts,
        targets: np.ndarray,
        rows: np.ndarray,
        places: Places | None = None,
        first: int = 0,
    ) -> None:
        """Test on these `rows` of the documents, which begin at position `first`."""
        mean, std, known = model.predict(strings.take(texts, rows))
        self.parts.append((first + rows, targets[rows], mean, std, known))
        worst = np.argsort(-np.abs(mean - targets[rows]), kind="stable")[:MISSES]
        missed = strings.as_strings(strings.take(texts, rows[worst]))
        for i, text, explanation in zip(worst, missed, model.explain(missed), strict=True):
            where = first + int(rows[i]), str(places[rows[i]]) if places else None
            self.misses.append(Miss(*where, text, float(targets[rows[i]]), float(mean[i]), float(std[i]), explanation))
        self.misses.sort(key=lambda miss: (-abs(miss.prediction - miss.target), miss.position))
        del self.misses[MISSES:]

    def finish(self, documents: int, level: float, folds: bool = False) -> RegressionEvaluation:
        positions, targets, means, stds, known = map(np.concatenate, zip(*self.parts, strict=True))
        _require_targets(len(targets))
        order = np.argsort(positions)
        return RegressionEvaluation(
            targets[order],
            means[order],
            stds[order],
            level,
            self.misses,
            unlabelled=documents - len(targets),
            no_known_word=int((known == 0).sum()),
            fold_rmses=[root_mean_square(mean - y) for _, y, mean, *_ in self.parts] if folds else [],
        )
