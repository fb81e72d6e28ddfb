"""How a table is to be prepared. Light to import, as the command line's help needs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from lowdim._core.errors import InputError
from lowdim._core.options import check_choice, is_count

Scale = Literal["auto", "standard", "minmax", "log", "counts", "mixed", "none"]
Impute = Literal["auto", "knn", "median", "mean", "zero"]

# The Savitzky–Golay filters, and the derivative that each takes.
FILTERS = {"smooth": 0, "d1": 1, "d2": 2}
UNTREATED = "none"


class Treatment(NamedTuple):
    """One step of `--spectra`."""

    name: str
    window: int | None


@dataclass(frozen=True)
class PrepareOptions:
    scale: Scale = "auto"
    impute: Impute = "auto"
    encode: bool = False
    spectra: str | Sequence[str] | None = None
    most_variable: int | None = None
    skips_noisy_channels: bool = False
    """Set by `compare` alone. A user does the same with --columns."""
    for_factors: bool = False
    """Set where loadings will be read as correlations."""

    def __post_init__(self) -> None:
        check_choice(self.scale, get_args(Scale), "--scale")
        check_choice(self.impute, get_args(Impute), "--impute")
        count = self.most_variable
        if count is not None and (isinstance(count, bool) or not is_count(count) or count == 0):
            raise InputError(f"--most-variable cannot be {count!r}. Give a whole number from 1.")
        if self.treatments and self.scale == "counts":
            raise InputError("Pretreated spectra are no counts. Leave out --scale counts.")

    @property
    def encodes(self) -> bool:
        """Whether category columns come in."""
        return self.encode or self.scale == "mixed"

    @property
    def takes_spectra(self) -> bool:
        return bool(self.treatments or self.skips_noisy_channels)

    @property
    def treatments(self) -> list[Treatment]:
        given = self.spectra or UNTREATED
        parts = given if isinstance(given, list | tuple) else [given]
        texts = [text.strip().lower() for part in parts for text in str(part).split(",")]
        return [] if texts == [UNTREATED] else [_treatment(text) for text in texts]


def _treatment(text: str) -> Treatment:
    name, colon, window = text.partition(":")
    check_choice(name, ("snv", "msc", *FILTERS), "A step of --spectra")
    if colon and not (name in FILTERS and window.isdecimal() and int(window) in range(3, 1000, 2)):
        raise InputError(
            f"A step of --spectra cannot be {text!r}. Only smooth, d1 and d2 take a window: an odd "
            "number of channels from 3 to 999, as in d1:15."
        )
    return Treatment(name, int(window) if colon else None)
