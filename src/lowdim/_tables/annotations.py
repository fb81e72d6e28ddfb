"""Warn of the columns that --transpose makes rows, yet that are no samples like the others."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from lowdim._core.notes import Note
from lowdim._tables.ids import is_id_name
from lowdim._tables.names import quoted

_ANNOTATION = re.compile(
    r"(?i)(?:(?:gene|transcript|protein|sequence|effective|exon|tx|chrom|row)[\W_]?)?(?:chr|chrom"
    r"|chromosome|start|end|stop|strand|length|width|pos|position|gc|score|mass|m/?z|rt|charge"
    r"|retention time|total|sum|mean|basemean|p[\W_]?(?:value|adj)|q[\W_]?value"
    r"|fdr|log2?f\w+|entrez\w*|lo[rdq]|mdl|stat|lfcse|(?:\w+\W+)?(?:mw|weight|peptides|coverage))"
    r"(?:[\W_](?:bp|kb)|\s*[(\[].*)?"
)
_MEASURE = re.compile(
    r"(?i)[fr]pkm|tpm|cpm|count|intensity|ibaq|peptides|area|height|abundance|ratio|p.?val|coverage"
)
_FEWEST_MEMBERS = 3
_OTHER_SIZE = 10


def annotation_notes(sizes: Mapping[str, float], before_text: Collection[str]) -> list[Note]:
    """`sizes` are the columns' typical values. Those `before_text` stand left of text."""
    if families := _families(sizes):
        # Tools write raw values before normalised ones, and small tallies beside both.
        floor = max(families.values()) / _OTHER_SIZE
        likely = [glob for glob, size in families.items() if size >= floor][-1]
        patterns = quoted(list(families), 6)
        message = (
            f"The columns fall into families ({patterns}), so each sample "
            f"became several rows. Keep one family, as with --columns {shlex.quote(likely)}."
        )
        return [Note("column-families", message, "--columns")]
    unlike = {*_unlike_the_rest(sizes), *before_text}
    names = [name for name in sizes if name in unlike or _is_named_so(name)]
    if not 0 < len(names) <= max(len(sizes) / 2, len(sizes) - _FEWEST_MEMBERS):
        return []
    message = (
        f"{quoted(names)} became rows, but may describe the features and be no samples. "
        f"If so, give --drop {shlex.quote(','.join(names[:20]))}."
    )
    return [Note("annotation-rows", message, "--drop")]


def _is_named_so(name: str) -> bool:
    return bool(_ANNOTATION.fullmatch(name)) or (is_id_name(name) and not re.search("[0-9]", name))


def _families(sizes: Mapping[str, float]) -> dict[str, float]:
    """Globs for sets of columns that measure other things of the same samples, with their sizes."""
    members: dict[str, dict[str, float]] = defaultdict(dict)
    for name, size in sizes.items():
        for gap in re.finditer(r"[\W_]+", name[:200]):
            members[f"{name[: gap.end()]}*"][name[gap.end() :]] = size
            members[f"*{name[gap.start() :]}"][name[: gap.start()]] = size
    alike: dict[frozenset[str], dict[str, float]] = defaultdict(dict)
    for glob, own in members.items():
        if len(own) >= _FEWEST_MEMBERS:
            alike[frozenset(own)][glob] = float(np.median(list(own.values())))
    found = [samples for samples, globs in alike.items() if _measure_differently(globs, members)]
    return alike[max(found, key=len)] if found else {}


def _measure_differently(
    globs: Mapping[str, float], members: Mapping[str, Mapping[str, float]]
) -> bool:
    """By their names or their sizes. Sets such as ctrl_1, ctrl_2 and drug_1, drug_2 are samples."""
    if sum(bool(_MEASURE.search(glob)) for glob in globs) > 1 and not _share_a_measure(globs):
        return True
    are_replicates = all(sample.isdigit() for sample in members[next(iter(globs))])
    if are_replicates or max(globs.values()) <= _OTHER_SIZE * min(globs.values()):
        return False
    low, high = (members[pick(globs, key=globs.__getitem__)].values() for pick in (min, max))
    return bool(np.quantile(list(low), 0.8) < np.quantile(list(high), 0.2))


def _share_a_measure(globs: Collection[str]) -> bool:
    """As "Area wt *" and "Area ko *" do, but not "Intensity *" and "LFQ intensity *"."""
    words = [set(re.findall(r"[^\W_]+", glob.lower())) for glob in globs]
    common = set.intersection(*words)
    return any(map(_MEASURE.search, common)) and all(own - common for own in words)


def _unlike_the_rest(sizes: Mapping[str, float]) -> set[str]:
    """Columns that are neither named like most nor of their size."""
    stems = {name: re.sub("[0-9]+", "0", name) for name in sizes}
    counts = Counter(stems.values())
    usual = [size for name, size in sizes.items() if counts[stems[name]] > 1]
    if len(usual) < max(_FEWEST_MEMBERS, len(sizes) / 2):
        return set()
    low, high = min(usual) / 3, max(usual) * 3
    return {name for name, size in sizes.items() if not low <= size <= high}
