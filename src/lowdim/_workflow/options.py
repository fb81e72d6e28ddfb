"""What each command is asked to do. Light to import, as the command line's help needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from lowdim._core.errors import InputError
from lowdim._core.options import ClusterCount, Task, is_count, pick
from lowdim._methods import MethodChoice
from lowdim._methods.declaration import TargetUse
from lowdim._prepare.options import PrepareOptions
from lowdim._tables.options import ReadOptions

Format = Literal["csv", "parquet", "npy"]


@dataclass(frozen=True)
class ReduceOptions:
    read: ReadOptions
    prepare: PrepareOptions
    choice: MethodChoice
    task: Task | None = None
    jobs: int | None = None
    scheduler: str | None = None
    clusters: ClusterCount | None = None

    def __post_init__(self) -> None:
        count = self.clusters
        is_number = is_count(count) and not isinstance(count, bool) and count != 0
        if not (count is None or is_number or (isinstance(count, str) and count == "auto")):
            raise InputError(
                f"--clusters cannot be {count!r}. Give auto, or a whole number from 1."
            )

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "ReduceOptions":
        """From the flat arguments of the command or of `lowdim.reduce`."""
        read, prepare = pick(ReadOptions, arguments), pick(PrepareOptions, arguments)
        choice = MethodChoice.of(arguments)
        if arguments.get("task") is not None:
            choice.require("--task", lambda method: method.target is not TargetUse.UNUSED)
        if choice.takes_distances:
            if prepare.scale not in ("auto", "none") or prepare.encode:
                raise InputError(
                    "Precomputed distances are used as they are: leave out --scale and --encode."
                )
            if prepare.treatments or prepare.most_variable:
                raise InputError(
                    "Precomputed distances are used as they are: leave out --spectra and "
                    "--most-variable."
                )
            if arguments.get("clusters") is not None:
                raise InputError("--clusters needs the rows' features, not precomputed distances.")
            prepare = replace(prepare, scale="none")
        prepare = replace(prepare, for_factors=choice.method.makes_factors(choice.values))
        return pick(cls, {**arguments, "read": read, "prepare": prepare, "choice": choice})

    @property
    def seed(self) -> int:
        return self.read.seed


@dataclass(frozen=True)
class ApplyOptions:
    read: ReadOptions = field(default_factory=ReadOptions)
    reconstruct: bool = False
    jobs: int | None = None
    scheduler: str | None = None
