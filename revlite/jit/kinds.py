"""What a kernel may take and return, as read from its annotations."""

import functools
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Dims:
    """Marks an array annotation with its number of dimensions."""

    count: int


Vector: TypeAlias = Annotated[NDArray[np.float64], Dims(1)]
Matrix: TypeAlias = Annotated[NDArray[np.float64], Dims(2)]
Cube: TypeAlias = Annotated[NDArray[np.float64], Dims(3)]
Ints: TypeAlias = Annotated[NDArray[np.int64], Dims(1)]
IntMatrix: TypeAlias = Annotated[NDArray[np.int64], Dims(2)]
Bytes: TypeAlias = Annotated[NDArray[np.uint8], Dims(1)]
ByteMatrix: TypeAlias = Annotated[NDArray[np.uint8], Dims(2)]
Address: TypeAlias = Annotated[int, "address"]
Rng: TypeAlias = np.random.Generator

Kernel: TypeAlias = Callable[..., Any]


@dataclass(frozen=True)
class Scalar:
    """In a row: the address of a float64, whatever the type."""

    type: type


@dataclass(frozen=True)
class Array:
    """In a row: the address of the data, then the shape."""

    dtype: np.dtype[Any]
    dims: int


@dataclass(frozen=True)
class Record:
    """A NamedTuple. In a row: its fields in turn."""

    type: type
    fields: tuple["Kind", ...]


# An address stands in the row as it is; a generator as its state and its three functions.
Kind: TypeAlias = Scalar | Array | Record | Literal["address", "rng"]


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Kind, ...]
    result: Kind | None


def kind_of(annotation: Any) -> Kind:
    base, *marks = typing.get_args(annotation) if typing.get_origin(annotation) is Annotated else (annotation,)
    if "address" in marks:
        return "address"
    if base in (float, int, bool):
        return Scalar(base)
    if base is np.random.Generator:
        return "rng"
    for mark in marks:
        if isinstance(mark, Dims):
            element = typing.get_args(base)[-1]  # NDArray[x] holds x since NumPy 2.5, and np.dtype[x] before
            return Array(np.dtype(*typing.get_args(element) or [element]), mark.count)
    if hasattr(base, "_fields"):
        return Record(base, tuple(map(kind_of, _hints(base).values())))
    raise TypeError(f"a kernel cannot take or return {annotation}")


@functools.cache
def signature_of(function: Kernel) -> Signature:
    hints = _hints(function)
    result = hints.pop("return")
    return Signature(tuple(map(kind_of, hints.values())), None if result is type(None) else kind_of(result))


def _hints(annotated: Any) -> dict[str, Any]:
    return typing.get_type_hints(annotated, include_extras=True)


def conform(kind: Kind, value: Any) -> Any:
    """`value` as a kernel sees it. A rich value gives its `arrays`, and a list of them is stacked field by field."""
    if isinstance(kind, Scalar):
        return kind.type(value)
    if isinstance(kind, Array):
        return np.array(value, kind.dtype, copy=None, order="C", ndmin=kind.dims)
    if isinstance(kind, Record):
        fields = zip(*map(_arrays, value), strict=True) if isinstance(value, list) else _arrays(value)
        return kind.type(*(conform(*pair) for pair in zip(kind.fields, fields, strict=True)))
    return value


def _arrays(value: Any) -> Any:
    return getattr(value, "arrays", value)
