"""The address of a kernel's entry point, compiled at most once per installation."""

import contextlib
import functools
import hashlib
import importlib.util
import json
import os
import sys
import threading
import zipfile
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path

import platformdirs

from revlite.jit.entry import entry_source
from revlite.jit.kernels import reach
from revlite.jit.kinds import Kernel
from revlite.jit.loader import ObjectCode, load, processor
from revlite.jit.refusals import refusal

on_compile: ContextVar[Callable[[], None]] = ContextVar("on_compile", default=lambda: None)
_addresses: dict[str, int] = {}
_lock = threading.RLock()


@functools.cache
def address_of(function: Kernel) -> int:
    source, names = entry_source(function)
    namespace = dict(names)
    exec(source, namespace)
    functions, digest = reach(namespace["entry"])
    symbol = f"{function.__name__}-{hashlib.sha256((digest + _toolchain()).encode()).hexdigest()[:32]}"
    path = platformdirs.user_cache_path("revlite") / "kernels" / f"{symbol.strip('<>')}.zip"
    with _lock:
        if symbol not in _addresses:
            code = _read(path)
            if code is None:
                on_compile.get()()
                from revlite.jit.compiler import compile_entry

                try:
                    code = compile_entry(source, names, functions[1:], symbol)
                except Exception as error:
                    raise refusal(error, functions[1:]) or error from None
                _write(path, code)
            _addresses[symbol] = load(code, symbol)
        return _addresses[symbol]


@functools.cache
def _toolchain() -> str:
    """All else that machine code depends on. Numba's version is read without importing it."""
    numba = importlib.util.find_spec("numba")
    assert numba and numba.origin
    files = [Path(numba.origin).with_name("_version.py"), Path(__file__).with_name("compiler.py")]
    return repr((sys.version_info[:2], processor(), [file.read_bytes() for file in files]))


def _read(path: Path) -> ObjectCode | None:
    """The cached code, unless it is missing or fails the archive's checksum."""
    try:
        with zipfile.ZipFile(path) as archive:
            return ObjectCode(archive.read("code"), json.loads(archive.read("needs")))
    except (OSError, EOFError, KeyError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return None


def _write(path: Path, code: ObjectCode) -> None:
    """Atomically, as other processes may be filling the cache too. Failing costs only time."""
    draft = path.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr("code", code.code)
            archive.writestr("needs", json.dumps(code.needs))
        draft.replace(path)
