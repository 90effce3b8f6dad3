"""Rev's types: what each admits, and what it costs to use one as another."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar, Optional

import numpy as np

from revlite.errors import RevError, nearest

# The cost of passing an argument: 1 for each step up to a supertype, or one of these.
WIDENING, ANYTHING, NARROWING = 100, 1_000, 10_000
LARGEST_INTEGER = 2**63 - 1


class Type:
    """A Rev type. There is one object for each, so compare them with `is`.

    `holds` is the Python class of its values, `admits` says whether a value of that class belongs to it, and `cast`
    puts an admitted value in its standard form. A value of a `linked` type, such as a distribution, refers to nodes,
    and keeps following them under any kind of assignment.
    """

    by_name: ClassVar[dict[str, "Type"]] = {}
    by_class: ClassVar[dict[type, "Type"]] = {}

    def __init__(
        self,
        name: str,
        parent: Optional["Type"] = None,
        *,
        holds: type | None = None,
        admits: Callable[[Any], bool] | None = None,
        cast: Callable[[Any], Any] | None = None,
        element: Optional["Type"] = None,
        widens_to: Optional["Type"] = None,
        linked: bool = False,
    ) -> None:
        self.name = name
        self.parent: Type | None = parent or self.by_name.get("RevObject")
        self.element = element
        self.widens_to = widens_to
        self.linked: bool = linked or bool(self.parent and self.parent.linked)
        self.cast: Callable[[Any], Any] = cast or (self.parent.cast if self.parent else _unchanged)
        self._holds, self._admits = holds, admits
        self.by_name[name] = self
        if holds:
            self.by_class.setdefault(holds, self)

    def __repr__(self) -> str:
        return self.name

    def admits(self, value: Any) -> bool:
        """Whether a constant with this value can be narrowed to this type."""
        belongs = isinstance(value, self._holds) if self._holds else self.parent is None or self.parent.admits(value)
        return belongs and (self._admits is None or self._admits(value))

    @functools.cached_property
    def vector(self) -> "Type":
        return _VectorType(self)

    @functools.cached_property
    def distribution(self) -> "Type":
        parent = self.parent.distribution if self.parent else None
        return Type(f"Distribution__{self.name}", parent, admits=lambda _: False, linked=True)

    @functools.cached_property
    def dtype(self) -> type | None:
        """How NumPy stores numbers of this type; None if it is not a number."""
        return next((dtype for kind, dtype in _DTYPES if self.is_a(kind)), None)

    @property
    def is_numeric(self) -> bool:
        """A number, or vectors of them to any depth."""
        return self.element.is_numeric if self.element else self.dtype is not None

    @property
    def innermost(self) -> "Type":
        """That of a single element, at any depth."""
        return self.element.innermost if self.element else self

    @property
    def depth(self) -> int:
        """How many indices lead to a single element."""
        return self.element.depth + 1 if self.element else 0

    def is_a(self, other: "Type") -> bool:
        return self is other or (self.parent is not None and self.parent.is_a(other))


class _VectorType(Type):
    def __init__(self, element: Type) -> None:
        self.item = element
        parent = element.parent.vector if element.parent else None
        super().__init__(f"{element.name}[]", parent, cast=self._cast, element=element, linked=element.linked)

    def admits(self, value: Any) -> bool:
        if isinstance(value, np.ndarray) and value.ndim == 1 and value.size and self.item.dtype:
            whole = self.item.dtype is np.float64 or bool(np.all(value == np.floor(value)))
            return whole and self.item.admits(value.min().item()) and self.item.admits(value.max().item())
        return isinstance(value, list | np.ndarray) and all(map(self.item.admits, items(value)))

    def _cast(self, value: Any) -> Any:
        if self.item.dtype is np.int64 and (value := np.asarray(value)).dtype != np.int64 and value.size:
            _whole(np.abs(value).max(keepdims=True).item())
        if self.item.dtype:
            return np.asarray(value, self.item.dtype)
        if self.item.cast is _unchanged:
            return items(value)
        return [self.item.cast(item) for item in items(value)]


def items(vector: Any) -> list[Any]:
    """The elements of a vector, as Python's own values."""
    return vector.tolist() if isinstance(vector, np.ndarray) and vector.ndim == 1 else list(vector)


def _unchanged(value: Any) -> Any:
    return value


def _whole(value: float) -> int:
    if not abs(value) < LARGEST_INTEGER + 1:
        hint = " Compute with real numbers, such as 2.0." * isinstance(value, int)
        raise RevError(f"{value:g} is not a whole number of at most 64 bits.{hint}")
    return int(value)


def _is_matrix(value: Any) -> bool:
    return len(value) > 0 and len({len(row) for row in value}) == 1


def _normalised(value: Any) -> Any:
    vector = np.asarray(value, float)
    return vector if abs(vector.sum() - 1) < 1e-12 else vector / vector.sum()


ANY = Type("RevObject")
NULL = Type("NULL", holds=type(None))
STRING = Type("String", holds=str, cast=lambda x: f"{x:g}" if isinstance(x, float) else str(x))
REAL = Type("Real", admits=lambda x: isinstance(x, int | float), cast=float)
REAL_POS = Type("RealPos", REAL, admits=lambda x: x >= 0)
PROBABILITY = Type("Probability", REAL_POS, admits=lambda x: x <= 1)
INTEGER = Type("Integer", admits=lambda x: REAL.admits(x) and x % 1 == 0, cast=_whole, widens_to=REAL)
NATURAL = Type("Natural", INTEGER, admits=lambda x: x >= 0, widens_to=REAL_POS)
INTEGER_POS = Type("IntegerPos", NATURAL, admits=lambda x: x >= 1)
BOOL = Type("Bool", admits=lambda x: REAL.admits(x) and x in (0, 1), cast=bool, widens_to=NATURAL)
_DTYPES = ((REAL, np.float64), (INTEGER, np.int64), (BOOL, np.bool_))


class _SimplexType(Type):
    def admits(self, value: Any) -> bool:
        return REAL_POS.vector.admits(value) and 0 < sum(value) < np.inf


SIMPLEX = _SimplexType("Simplex", PROBABILITY.vector, cast=_normalised, element=PROBABILITY)
MATRIX = Type(
    "MatrixReal", REAL.vector.vector, admits=_is_matrix, cast=lambda x: np.asarray(x, float), element=REAL.vector
)
SYMMETRIC_MATRIX = Type(
    "MatrixRealSymmetric", MATRIX, admits=lambda x: np.array_equal(x, np.transpose(x)), element=REAL.vector
)
POSITIVE_MATRIX = Type("MatrixRealPos", MATRIX, admits=lambda x: np.min(x) >= 0, element=REAL_POS.vector)
EMPTY = _VectorType(NULL)  # the type of [], which suits any vector
DISTRIBUTION = ANY.distribution


def named(name: str) -> Type:
    """The type that a script calls `name`."""
    if name.endswith("[]"):
        return named(name[:-2]).vector
    if name not in Type.by_name:
        raise RevError(f"There is no type '{name}'.{nearest(name, Type.by_name)}")
    return Type.by_name[name]


@functools.cache
def cost(given: Type, wanted: Type) -> int | None:
    """The cost of using any value of one type as the other; None if that cannot be done."""
    if given is wanted:
        return 0
    if wanted is ANY:
        return ANYTHING
    if given is EMPTY:
        return 1 if isinstance(wanted, _VectorType) else None
    if isinstance(given, _VectorType) and isinstance(wanted, _VectorType):
        return cost(given.item, wanted.item)
    routes = [(given.parent, 1), (given.widens_to, WIDENING)]
    costs = [step + rest for via, step in routes if via and (rest := cost(via, wanted)) is not None]
    return min(costs, default=None)


@functools.cache
def common(first: Type, second: Type) -> Type:
    """The narrowest type that holds both."""
    if cost(second, first) is not None:
        return first
    if cost(first, second) is not None:
        return second
    if isinstance(first, _VectorType) and isinstance(second, _VectorType):
        return common(first.item, second.item).vector
    wider = [common(via, second) for via in (first.parent, first.widens_to) if via]
    return min(wider, key=lambda kind: cost(second, kind) or 0)


def type_of(value: Any) -> Type:
    """The narrowest type of a value, as for a literal."""
    if isinstance(value, bool):
        return BOOL
    if isinstance(value, int):
        return NATURAL if value >= 0 else INTEGER
    if isinstance(value, float):
        return PROBABILITY if 0 <= value <= 1 else REAL_POS if value > 1 else REAL
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind == "f":
        return POSITIVE_MATRIX if value.size and value.min() >= 0 else MATRIX
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.size:
        return common(type_of(value.min().item()), type_of(value.max().item())).vector
    if isinstance(value, list | np.ndarray):
        return vector_of(list(map(type_of, value)))
    if hasattr(value, "rev_type"):
        return value.rev_type  # type: ignore[no-any-return]
    kind = next(Type.by_class[base] for base in type(value).__mro__ if base in Type.by_class)
    subtypes = (other for other in Type.by_name.values() if other.parent is kind and other._admits)
    return next((other for other in subtypes if other.admits(value)), kind)


def lasting(kind: Type) -> Type:
    """What can be promised of a changing number from one of its values: only whether it is whole."""
    while kind.is_numeric and kind.parent and kind.parent.is_numeric and kind is not MATRIX:
        kind = kind.parent
    return kind


def vector_of(types: list[Type]) -> Type:
    return functools.reduce(common, dict.fromkeys(types)).vector if types else EMPTY


Type.by_class[object] = ANY
