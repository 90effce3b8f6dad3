"""Taxa, with the ages that they may have, and clades of them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf

from revlite.errors import RevError, nearest


@dataclass(frozen=True, slots=True)
class Taxon:
    """A named tip. A fossil's age lies between `min_age` and `max_age`."""

    name: str
    min_age: float = 0.0
    max_age: float = 0.0
    species: str = ""
    extinct: bool = False

    def aged(self, youngest: float, oldest: float) -> "Taxon":
        if not youngest < inf:
            raise RevError(f"The age of '{self}' must be finite, not {youngest:g}.")
        if youngest > oldest:
            raise RevError(f"The minimum age of '{self}', {youngest:g}, is above its maximum, {oldest:g}.")
        return replace(self, min_age=youngest, max_age=oldest, extinct=youngest > 0)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Clade:
    """A set of taxa. As a constraint it may be forbidden (`negative`), or be met by any one of its `options`."""

    taxa: tuple[Taxon, ...]
    age: float | None = None
    missing: int = 0
    name: str = ""
    negative: bool = False
    options: tuple["Clade", ...] = ()

    @property
    def names(self) -> list[str]:
        return [taxon.name for taxon in self.taxa]

    def __str__(self) -> str:
        return "{" + ",".join(self.names) + "}"


def as_living(taxa: Sequence[Taxon]) -> tuple[Taxon, ...]:
    return tuple(taxon.aged(0.0, 0.0) if taxon.max_age else taxon for taxon in taxa)


def positions(taxa: Iterable[Taxon]) -> dict[str, int]:
    """Each taxon's place, by name."""
    return {taxon.name: place for place, taxon in enumerate(taxa)}


def position_of(name: str, places: Mapping[str, int], holder: str) -> int:
    """The place of a taxon in `holder`, such as "the tree"; an unknown name is an error with the nearest match."""
    if name not in places:
        raise RevError(f"The taxon '{name}' is not in {holder}.{nearest(name, places)}")
    return places[name]


def repeated(names: Sequence[str]) -> str | None:
    """The first name that occurs more than once."""
    if len(set(names)) == len(names):
        return None
    return next(name for name, count in Counter(names).items() if count > 1)


def match_taxa(wanted: Sequence[Taxon], wanted_in: str, given: Sequence[Taxon], given_in: str) -> list[int]:
    """For each of `wanted`, its place in `given`. Both must hold the same names."""
    wanted_places, given_places = positions(wanted), positions(given)
    for own, own_in, other, other_in in (
        (wanted_places, wanted_in, given_places, given_in),
        (given_places, given_in, wanted_places, wanted_in),
    ):
        for name in own:
            if name not in other:
                hint = nearest(name, other.keys() - own.keys()) or nearest(name, other)
                raise RevError(f"The taxon '{name}' is in {own_in} but not in {other_in}.{hint}")
    return [given_places[taxon.name] for taxon in wanted]


def replace_taxon(taxa: Sequence[Taxon], place: int, new: Taxon) -> tuple[Taxon, ...]:
    if len(new.name.strip().splitlines()) != 1:
        raise RevError("A taxon's name must be one line of text, and not empty.")
    if positions(taxa).get(new.name, place) != place:
        raise RevError(f"There is already a taxon named '{new.name}'.")
    return (*taxa[:place], new, *taxa[place + 1 :])
