"""What a declaration holds: all that the layers above know of a method before it is fitted."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from lowdim._estimators._base import Estimator


@dataclass(frozen=True)
class Kind:
    """What a method's output is, which decides how it is judged and drawn."""

    selects: bool = False
    """Whether it keeps some of the user's columns. Its estimator is then a `Selector`."""
    has_components: bool = False
    """Whether its estimator is a `PrincipalProjection`, which can rebuild the columns."""
    predicts: bool = False
    """Whether its axes are those of a regression. Its estimator then has `PLS`'s attributes."""
    is_map: bool = False
    """Whether it bends the space, and so may show groups that are not there."""
    keeps_distances: bool = False
    """Whether its axes share a scale, so that neither may be drawn stretched."""
    has_units: bool = True
    """Whether a place along an axis measures anything."""


COMPONENTS = Kind(has_components=True)
AXES = Kind()
REGRESSION = Kind(predicts=True)
SELECTION = Kind(selects=True)
CURVED_AXES = Kind(is_map=True)
DISTANCE_MAP = Kind(is_map=True, keeps_distances=True)
NEIGHBOR_MAP = Kind(is_map=True, keeps_distances=True, has_units=False)


class TargetUse(Enum):
    UNUSED = auto()
    OPTIONAL = auto()
    REQUIRED = auto()
    CLASSES = auto()


class LargeInput(Enum):
    """How a method meets rows that come in pieces."""

    FIT_ON_MOMENTS = auto()
    FIT_ON_SAMPLE = auto()
    NEEDS_ALL_ROWS = auto()


@dataclass(frozen=True)
class Option:
    """A method's own option: a keyword of `lowdim.reduce` and, with dashes, a flag."""

    name: str
    help: str
    type: Callable[[str], Any] | tuple[str, ...]
    """What turns a flag's text into the value, or the choices. `bool` makes a switch."""
    metavar: str = "N"
    parameter: str | None = None
    """The estimator's name for it, if that is another."""
    only_with: tuple[Option, tuple[str, ...]] | None = None
    """Another option, and the values of it that this one applies to."""
    needs_all_rows: tuple[str, ...] = ()
    """The values with which the method cannot work on pieces."""
    makes_factors: bool = False
    """Whether it rotates components into factors. The estimator then has `PCA`'s `rotation_`."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Shortcuts:
    """How `compare` saves time on a large table."""

    sizes: tuple[int, ...]
    sizes_nest: bool
    options: Mapping[str, Any] = field(default_factory=dict)
    folds_in_turn: bool = False
    """For a long fit that uses every core itself, and hears Ctrl-C only on the main thread."""


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    """Also stands for the estimator in a model file, so it may never change."""
    title: str
    estimator: str | type[Estimator]
    """The class or, to keep this module light, its place in `_estimators`, as in "pca:PCA"."""
    kind: Kind
    target: TargetUse
    large_input: LargeInput
    sizes_nest: bool
    """Whether the best k columns of a larger fit are the fit at k, so that one fit serves all."""
    compare_sizes: tuple[int, ...]
    shortcuts: Shortcuts | None = None
    compared_when: Callable[[bool, bool], bool] = lambda has_classes, is_sparse: True
    """Whether `compare` tries it unasked."""
    for_spectra: bool = False
    """Whether it does so on spectra, whatever `compared_when` says."""
    most_dims: Callable[[int], int] | None = None
    """Its own limit on k, given the number of classes."""
    purpose: str = ""
    """What to choose it for, in `--help` and the manual."""
    default_size: str = "2"
    """In words, for the manual."""
    options: tuple[Option, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The estimator's parameters whose default here is not its own."""
    column_prefix: str | None = None
    """What its columns are called, if not by its name."""
    yardstick: Literal["t-SNE", "UMAP"] = "t-SNE"
    """For a map: whose recall on noise its own is set beside."""
    takes_share: bool = False
    """Whether k may be a share of the variance."""
    tested_by_shuffling: bool = False
    """Whether parallel analysis can say how many of its components are real."""
    finds_interactions: bool = False
    """Whether it keeps columns that matter only together, which takes trees to judge."""
    runs_on_gpu: bool = False
    lead_in: int = 0
    """The columns that a PCA leaves for it by default; 0 for no PCA."""

    def makes_factors(self, values: Mapping[str, Any]) -> bool:
        """With these values of its options."""
        return any(option.makes_factors and values.get(option.name) for option in self.options)

    def estimator_class(self) -> type[Estimator]:
        if not isinstance(self.estimator, str):
            return self.estimator
        module, name = self.estimator.split(":")
        found: type[Estimator] = getattr(import_module(f"lowdim._estimators.{module}"), name)
        return found
