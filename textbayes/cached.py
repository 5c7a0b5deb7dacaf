"""Keeping what can be worked out again out of pickles."""

from functools import cached_property
from typing import Any


class Cached:
    """A part of a model whose cached properties are left out of its pickle, so that using it never changes that."""

    def __getstate__(self) -> dict[str, Any]:
        kind = type(self)
        fields = vars(self).items()
        return {name: value for name, value in fields if not isinstance(getattr(kind, name, None), cached_property)}
