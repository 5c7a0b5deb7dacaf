"""Documents that differ only in a detail, such as a ticket number, a greeting or a signature.

Held out one by one, they would vouch for each other, and flatter the estimate and the probabilities as copies do.
"""

import numpy as np

from textbayes.text.resemblance import family_heads
from textbayes.text.wording import Wording

_FORM_TEXTS = 12
"""A family with this many labelled texts may be a form that documents are written on, and new ones will share it."""
_FORM_OF_CLASS, _FORM_OF_ALL = 0.25, 0.01
"""It is one if it holds this much of a class, and this much of all the labelled texts."""
_AGREEMENT = 0.75
"""It also is if no label has this share of it, since what differs between its texts then decides their class."""


def families_of(wording: Wording, fingerprints: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the `Holdout.families` of some documents: for each, the fingerprint of the head of its family."""
    return without_forms(whole_families(wording, fingerprints), fingerprints, labels)


def whole_families(wording: Wording, fingerprints: np.ndarray) -> np.ndarray:
    """Return the families by wording alone, so that even the texts of a form are one. Privacy goes by these."""
    texts, first, text_of_row = np.unique(fingerprints, return_index=True, return_inverse=True)
    heads = text_of_row[family_heads(wording)[first]]
    if (heads == np.arange(len(texts))).all():
        return fingerprints
    return texts[heads][text_of_row]


def without_forms(families: np.ndarray, fingerprints: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return `whole_families` with each text alone if it is of a form, or if details decide the corpus's labels."""
    if families is fingerprints:
        return families
    first = np.unique(fingerprints, return_index=True)[1]
    heads = np.unique(families, return_inverse=True)[1]
    forms = _forms(heads[first], labels[first])
    if len(forms):
        families = np.where(np.isin(heads, forms), fingerprints, families)
    return fingerprints if _details_decide(families[first], labels[first]) else families


def _details_decide(heads: np.ndarray, labels: np.ndarray) -> bool:
    """Whether texts that come close so often have different labels, as product titles do, that they are no copies."""
    labelled = np.flatnonzero(labels >= 0)
    labelled = labelled[np.argsort(heads[labelled], kind="stable")]
    is_pair = np.diff(heads[labelled]) == 0
    agrees = np.diff(labels[labelled])[is_pair] == 0
    return bool(len(agrees) >= _FORM_TEXTS and agrees.mean() < _AGREEMENT)


def _forms(heads: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The heads of the families that are forms, given each text's head and label."""
    heads, labels = heads[labels >= 0], labels[labels >= 0]
    if not len(labels):
        return heads
    class_sizes = np.bincount(labels)
    cells, counts = np.unique(heads * len(class_sizes) + labels, return_counts=True)
    families, classes = np.divmod(cells, len(class_sizes))
    sizes = np.bincount(heads)[families]
    fills_class = (counts > _FORM_OF_CLASS * class_sizes[classes]) & (counts > _FORM_OF_ALL * len(labels))
    agrees = np.isin(families, families[counts >= _AGREEMENT * sizes])
    return families[(sizes >= _FORM_TEXTS) & (fills_class | ~agrees)]
