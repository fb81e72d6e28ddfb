"""The parts of a page. The template has a macro for each kind of block."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from lowdim._core.types import Array
from lowdim.plot._style import Spec


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure, under the title that its own layout carries."""

    kind: ClassVar[str] = "chart"
    name: str
    spec: Spec
    caption: str
    wide: bool = False


@dataclass(frozen=True)
class Listing:
    """A table of text. The first cell of each row names it."""

    kind: ClassVar[str] = "listing"
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    """Positions of the columns that hold numbers."""
    marked: Sequence[int] = ()
    """Positions of the rows to emphasise."""
    wide: bool = False
    details: Sequence["Detail"] = ()
    """What the first rows open, one each. Such a table can also be sorted."""


@dataclass(frozen=True)
class Meter:
    name: str
    share: float
    meaning: str


@dataclass(frozen=True)
class Meters:
    kind: ClassVar[str] = "meters"
    title: str
    caption: str
    meters: Sequence[Meter]
    wide: bool = False


@dataclass(frozen=True)
class Line:
    text: str
    lead: str = ""
    """Stands before the text, and is not copied."""


@dataclass(frozen=True)
class Verbatim:
    """Lines to be copied: a command, or equations."""

    kind: ClassVar[str] = "verbatim"
    title: str
    caption: str
    lines: Sequence[Line]
    wide: bool = True


@dataclass(frozen=True)
class Trait:
    name: str
    effect: float
    """From −1 to 1."""
    figures: str
    column: str | None = None
    """What a click colours the map by."""


@dataclass(frozen=True)
class ClusterCard:
    number: int
    colour: str
    name: str
    facts: Sequence[str]
    picture: str | None
    """As a data URL."""
    traits: Sequence[Trait]


@dataclass(frozen=True)
class ClusterCards:
    kind: ClassVar[str] = "cluster_cards"
    title: str
    caption: str
    cards: Sequence[ClusterCard]
    wide: bool = True


Block: TypeAlias = Chart | Listing | Meters | ClusterCards | Verbatim


@dataclass(frozen=True, eq=False)
class Detail:
    """What a row of a table opens. The page holds it packed until then."""

    title: str
    paragraph: str
    blocks: Sequence[Block]
    counts: Array | None = None
    """Its confusion matrix, which the script draws in the form of the page's own."""


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    paragraphs: Sequence[str]
    blocks: Sequence[Block]
