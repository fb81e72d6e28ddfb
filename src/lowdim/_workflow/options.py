"""What a reduction is asked to do. Light to import, as the command line's help needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, TypeVar

from lowdim._core.errors import InputError
from lowdim._core.wording import listed
from lowdim._prepare.options import PrepareOptions, Task, check_choice
from lowdim._tables.options import ReadOptions

Method = Literal["pca", "tsne", "corr", "chi2", "lda", "isomap", "kpca", "svd"]
Metric = Literal["euclidean", "cosine", "manhattan"]
Search = Literal["auto", "exact", "approximate"]
CorrMethod = Literal["pearson", "spearman", "kendall"]
Kernel = Literal["rbf", "poly", "sigmoid", "cosine", "linear"]
Device = Literal["cpu", "cuda"]
Format = Literal["csv", "parquet", "npy"]

DEFAULT_SEED = 42
SUPERVISED = ("corr", "chi2", "lda")

Options = TypeVar("Options")

_OWN_OPTIONS = {
    "pca": ("whiten",),
    "tsne": ("perplexity", "max_iter", "exaggeration", "pca_dims", "metric", "search"),
    "corr": ("threshold", "corr_method", "max_collinearity"),
    "chi2": ("bins",),
    "isomap": ("neighbors", "metric", "landmarks"),
    "kpca": ("kernel", "gamma", "degree", "landmarks"),
}
_CHOICES = {
    "method": Method,
    "metric": Metric,
    "search": Search,
    "corr_method": CorrMethod,
    "kernel": Kernel,
    "device": Device,
}


@dataclass(frozen=True)
class MethodOptions:
    """A method and its own options. None leaves an option at the method's default."""

    method: Method = "pca"
    k: float | None = None
    whiten: bool | None = None
    perplexity: float | None = None
    max_iter: int | None = None
    exaggeration: float | None = None
    pca_dims: int | None = None
    metric: Metric | None = None
    search: Search | None = None
    neighbors: int | None = None
    threshold: float | tuple[float, float] | None = None
    corr_method: CorrMethod | None = None
    max_collinearity: float | None = None
    bins: int | None = None
    kernel: Kernel | None = None
    gamma: float | None = None
    degree: int | None = None
    landmarks: int | None = None
    device: Device = "cpu"

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                self._check_option(name, value)
        self._check_k()
        if self.device == "cuda":
            self._require("--device cuda", ("pca", "tsne"))
        if self.pca_dims is not None and not _is_count(self.pca_dims):
            raise InputError(
                "--pca-dims is a whole number of columns, or 0 for no PCA before t-SNE."
            )
        if self.degree is not None and self.kernel != "poly":
            raise InputError("--degree applies to --kernel poly only. Add that, or leave it out.")
        if self.gamma is not None and self.kernel in ("linear", "cosine"):
            raise InputError(f"--gamma does not apply to --kernel {self.kernel}. Leave it out.")

    def _check_k(self) -> None:
        k: Any = self.k
        if k is None:
            return
        number = isinstance(k, Real) and not isinstance(k, bool)
        if number and float(k) >= 1 and float(k).is_integer():
            object.__setattr__(self, "k", int(float(k)))
        elif number and 0 < float(k) < 1:
            self._require("A share of the variance for -k", ("pca",))
        else:
            raise InputError(
                f"-k cannot be {k!r}. Give a whole number of dimensions or, for pca, a share of "
                "the variance between 0 and 1."
            )

    def _check_option(self, name: str, value: object) -> None:
        flag = "--" + name.replace("_", "-")
        if name in _CHOICES:
            check_choice(value, _CHOICES[name], flag)
        if methods := tuple(method for method, own in _OWN_OPTIONS.items() if name in own):
            self._require(flag, methods)

    def _require(self, what: str, methods: tuple[str, ...]) -> None:
        if self.method not in methods:
            raise InputError(
                f"{what} applies to {listed(methods)}, and the method is {self.method}. "
                f"Leave it out, or use -m {methods[0]}."
            )


@dataclass(frozen=True)
class ReduceOptions:
    read: ReadOptions = field(default_factory=ReadOptions)
    prepare: PrepareOptions = field(default_factory=PrepareOptions)
    method: MethodOptions = field(default_factory=MethodOptions)
    task: Task | None = None
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.task is not None and self.method.method not in SUPERVISED:
            raise InputError(
                f"--task applies to {listed(SUPERVISED)}; {self.method.method} does not use the "
                "target. Leave it out."
            )

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "ReduceOptions":
        """From the flat arguments of the command or of `lowdim.reduce`."""
        parts = {"read": ReadOptions, "prepare": PrepareOptions, "method": MethodOptions}
        return pick(cls, {**arguments, **{name: pick(of, arguments) for name, of in parts.items()}})

    @property
    def seed(self) -> int:
        return self.read.seed


@dataclass(frozen=True)
class ApplyOptions:
    read: ReadOptions = field(default_factory=ReadOptions)
    reconstruct: bool = False
    jobs: int | None = None
    scheduler: str | None = None


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 0


def pick(options: type[Options], arguments: Mapping[str, Any]) -> Options:
    """Fill a dataclass of options from the arguments that bear its fields' names and are set."""
    seed, jobs = arguments.get("seed"), arguments.get("jobs")
    if not isinstance(jobs, Integral | None):
        raise InputError(f"--jobs must be a whole number, not {jobs!r}.")
    if seed is not None and not (_is_count(seed) and seed < 2**32):
        raise InputError(f"--seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    names = [option.name for option in fields(options)]  # type: ignore[arg-type]
    return options(**{name: arguments[name] for name in names if arguments.get(name) is not None})
