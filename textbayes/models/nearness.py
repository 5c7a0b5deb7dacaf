"""Whether an encoder puts a text near any class. It does by meaning what `Familiarity` does by words."""

from dataclasses import dataclass, replace

import numpy as np

from textbayes.encoders.encoder import unit
from textbayes.validation import require, require_array

FALSE_ALARMS = 0.035
_FEWEST_TEXTS, _MOST_TEXTS = 20, 20_000
_FEWEST_A_CLASS = 5
"""The mean of fewer texts would be too close to one document's vector to save."""
_FOLDS = 5
_ROUNDING = 1e-4
_LEAST_SHRINKAGE = 0.2
_TEXTS_A_DIMENSION = 4
"""With fewer, a covariance is mostly noise, and would show which texts it was made from."""


@dataclass(frozen=True, eq=False)
class Nearness:
    """A text's nearness to a class is the sum of two cosines to the class's mean, and it is strange below `least`.

    The plain cosine notices another subject altogether. The other is taken about the `centre` of all the texts, after
    `whitening` by the classes' shared covariance, and notices a text that is on the subject but in none of its classes.
    """

    means: np.ndarray
    """Classes by dimensions. A class with too few texts has zeros, and no text that is put in it is strange."""
    centre: np.ndarray
    whitening: np.ndarray | None
    least: float

    @staticmethod
    def fit(vectors: np.ndarray, classes: np.ndarray, n_classes: int, families: np.ndarray) -> "Nearness | None":
        """From unit `vectors`, each with its class. `least` leaves `FALSE_ALARMS` of held-out texts strange.

        Near-copies share a value of `families`, and count once. It is None where there are too few texts.
        """
        filled = np.flatnonzero(vectors.any(axis=1))
        rows = filled[np.unique(families[filled], return_index=True)[1]]
        rows = np.random.default_rng(0).permutation(rows)[:_MOST_TEXTS]
        is_known = np.bincount(classes[rows], minlength=n_classes) >= _FEWEST_A_CLASS
        rows = rows[is_known[classes[rows]]]
        if len(rows) < _FEWEST_TEXTS:
            return None
        rows = rows[np.argsort(classes[rows], kind="stable")]
        vectors, classes, folds = vectors[rows], classes[rows], np.arange(len(rows)) % _FOLDS
        whitens = len(rows) >= _TEXTS_A_DIMENSION * vectors.shape[1]
        shapes = [_shape(vectors[folds != k], classes[folds != k], n_classes, whitens) for k in range(_FOLDS)]
        held_out = np.concatenate([shape.of(vectors[folds == k]) for k, shape in enumerate(shapes)])
        least = np.quantile(held_out, FALSE_ALARMS, method="weibull")
        # Means of all the texts but one, beside the featurizer's mean of all, would give that one's vector away.
        return replace(shapes[0], least=float(least) - _ROUNDING)

    def of(self, vectors: np.ndarray) -> np.ndarray:
        """Each text's nearness to its nearest class."""
        means = self.means[self.means.any(axis=1)].astype(float)
        vectors = vectors.astype(float)
        cosines = vectors @ unit(means).T + self._whitened(vectors) @ self._whitened(means).T
        return cosines.max(axis=1, initial=-2)

    def is_strange(self, vectors: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Whether each text is far from every class, given its likeliest."""
        return (self.of(vectors) < self.least) & self.means[classes].any(axis=1)

    def validate(self) -> None:
        require_array(self.centre, np.float32, (None,))
        require_array(self.means, np.float32, (None, len(self.centre)))
        if self.whitening is not None:
            require_array(self.whitening, np.float32, (len(self.centre), len(self.centre)))
        require(-3 < self.least < 3, "a number is out of range")

    def _whitened(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self.centre
        return unit(centred if self.whitening is None else centred @ self.whitening)


def _shape(vectors: np.ndarray, classes: np.ndarray, n_classes: int, whitens: bool) -> Nearness:
    """The means and the whitening of these texts, which come in order of class, with no threshold yet."""
    count, dimensions = vectors.shape
    means = np.zeros((n_classes, dimensions), np.float32)
    present, starts, sizes = np.unique(classes, return_index=True, return_counts=True)
    means[present] = np.add.reduceat(vectors, starts, dtype=float) / sizes[:, None]
    residuals = vectors - means[classes]
    whitening = None
    if whitens and residuals.any():
        variances, axes = np.linalg.eigh((residuals.T @ residuals).astype(float))
        shrinkage = max(_LEAST_SHRINKAGE, dimensions / (dimensions + count / _TEXTS_A_DIMENSION))
        whitening = axes / np.sqrt((1 - shrinkage) * variances / variances.mean() + shrinkage)
        whitening = np.ascontiguousarray(whitening, np.float32)
    return Nearness(means, vectors.mean(axis=0, dtype=float).astype(np.float32), whitening, least=0.0)
