"""How a table is to be prepared. Light to import, as the command line's help needs it."""

from dataclasses import dataclass
from typing import Literal, get_args

from lowdim._core.options import check_choice

Scale = Literal["auto", "standard", "minmax", "log", "counts", "none"]
Impute = Literal["auto", "knn", "median", "mean", "zero"]


@dataclass(frozen=True)
class PrepareOptions:
    scale: Scale = "auto"
    impute: Impute = "auto"
    encode: bool = False

    def __post_init__(self) -> None:
        check_choice(self.scale, get_args(Scale), "--scale")
        check_choice(self.impute, get_args(Impute), "--impute")
