"""numba's cache of machine code, made quicker to load and safe against damage.

This is the only module that uses numba's private hooks. Importing it raises ImportError if any of them is missing.
"""

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Callable, Iterator
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_HOOKS = (FunctionCache, "_load_overload"), (FunctionCache, "_index_key"), (rtsys, "initialize")
if not all(hasattr(owner, name) for owner, name in _HOOKS):
    raise ImportError("This version of numba lacks a hook that the kernel cache needs.")


class KernelCache(FunctionCache):
    """The cache of one kernel. An entry that can't be read or written only costs a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load the machine code, or return None to have it compiled.

        numba would first import its whole compiler, which is a third of a small command's time. Compiled code needs
        only the memory runtime, and compiling imports the rest by itself.
        """
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise an error of any kind.
            self._discard()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            # numba writes the index first, so it may now point at the machine code of an older source.
            self._discard()

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba's key covers the kernel's own file. This adds what the kernel takes from other files."""
        digest = hashlib.sha256(b"\0".join(_frozen(self.function, set()))).hexdigest()
        return *super()._index_key(sig, codegen), digest

    def _discard(self) -> None:
        prefix = f"{Path(inspect.getfile(self.function)).stem}.{self.function.__qualname__}"
        with contextlib.suppress(OSError):
            for path in Path(self.cache_path).glob(f"{prefix}-*.nb[ic]"):
                path.unlink(missing_ok=True)


def _frozen(function: Callable[..., Any], seen: set[str]) -> Iterator[bytes]:
    """What compiling `function` freezes: its global constants, and the source of the kernels and intrinsics it calls.

    Only the function's own package is followed. numba's key already has numba's version.
    """
    package = function.__module__.partition(".")[0]
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, Number | tuple | str | bytes):
            yield repr(value).encode()
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif (module := inspect.getmodule(value)) and module.__name__.partition(".")[0] == package:
            if module.__name__ != function.__module__:
                yield _source_digest(inspect.getfile(module))
            if hasattr(value, "py_func") and (called := f"{module.__name__}.{name}") not in seen:
                seen.add(called)
                yield from _frozen(value.py_func, seen)  # type: ignore[union-attr]


@functools.cache
def _source_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
