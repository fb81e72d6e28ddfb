"""Name, time and show the stages of a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter

from lowdim._core.forks import refuse_after_fork
from lowdim._core.types import Progress, silent

_TITLES = {
    "read": "Reading",
    "prepare": "Preparing",
    "reduce": "Reducing",
    "clusters": "Finding clusters",
    "quality": "Measuring quality",
    "noise_test": "Testing against noise",
    "score": "Scoring",
    "explain": "Explaining",
    "write": "Writing",
    "figures": "Drawing the figures",
    "report": "Drawing the report",
}


@dataclass(frozen=True)
class Run:
    """One call of a command: how to repeat it, who is watching, and the seconds by stage."""

    command: str = ""
    progress: Progress = silent
    seconds: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        refuse_after_fork()

    def advance(self, name: str, share: float | None) -> None:
        self.progress(_TITLES[name], share)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.advance(name, None)
        start = perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0.0) + perf_counter() - start
