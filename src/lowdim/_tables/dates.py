"""A column of dates or times as numbers that sort as they do."""

import numpy as np
import polars as pl

from lowdim._core.types import Array

_CLOCK = (
    r"(?:^|[t ,]+)(\d{1,2}):(\d{2})(?::(\d{2}(?:\.\d+)?))?"
    r"\s*([ap]m)?\s*(?:z|utc|gmt|[a-z]{1,3}t|([-+]\d\d):?(\d\d)?)?$"
)
# For each shape of a date, with spaces between its parts, the formats that it may be in.
_SHAPES = {
    r"\d{4} \d\d? \d\d?": ["%Y %m %d"],
    r"\d\d? \d\d? \d{4}": ["%d %m %Y", "%m %d %Y"],
    r"\d\d? \d\d? \d\d": ["%d %m %y", "%m %d %y", "%y %m %d"],
    r"\d\d? [a-z]{3} \d{4}": ["%d %b %Y"],
    r"\d\d? [a-z]{3} \d\d": ["%d %b %y"],
    r"[a-z]{3} \d\d? \d{4}": ["%b %d %Y"],
    r"\d{4} [a-z]{3} \d\d?": ["%Y %b %d"],
    r"\d{4} w\d\d? \d": ["%G w%V %u"],
}
# A week, a month or a quarter stands for a day in it, and a bare time for one day's.
_COMPLETIONS = {
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]* ": "",
    r"([a-z]{3})[a-z]+": "$1",
    r"^(\d\d?)(?:st|nd|rd|th)? ?([a-z]{3}) ?(\d+)$": "$1 $2 $3",
    r"^(\d{4})(\d\d)(\d\d)$": "$1 $2 $3",
    r"^(\d{4}) ?w(\d\d?)$": "$1 w$2 1",
    r"^(\d{4}) ?[qm](\d\d?)$": "$1 $2 1",
    r"^q(\d) ?(\d{4})$": "$2 $1 1",
    r"^(\d{4} (?:\d\d?|[a-z]{3}))$": "$1 1",
    r"^(\d\d? \d{4}|[a-z]{3} (?:\d{4}|\d\d))$": "1 $1",
    r"^$": "2000 1 1",
}


def moments(column: pl.Series) -> list[Array]:
    """The ways that read most of its cells, with NaN for the others. 01/02/2024 has two."""
    if column.dtype.is_temporal() or column.dtype.is_numeric():
        return [column.to_physical().rank("dense").cast(pl.Float64).to_numpy()]
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return []
    text = column.cast(pl.String).str.strip_chars().str.to_lowercase().replace("", None)
    day = text.str.replace(_CLOCK, "").str.replace_all(r"[-/., ]+", " ").str.strip_chars()
    for short, whole in _COMPLETIONS.items():
        day = day.str.replace(short, whole)
    readings = [text.cast(pl.Float64, strict=False).to_numpy()]
    for turn in range(max(map(len, _SHAPES.values()))):
        days = pl.Series([None] * len(day), dtype=pl.Date)
        for shape, formats in _SHAPES.items():
            parsed = day.str.to_date(formats[min(turn, len(formats) - 1)], strict=False)
            days = parsed.zip_with(day.str.contains(f"^{shape}$").fill_null(False), days)
        seconds = days.to_physical().cast(pl.Float64).to_numpy() * 86_400
        readings.append(seconds + _seconds(text))
    most = max(np.isfinite(reading).sum() for reading in readings)
    return [reading for reading in readings if 0 < np.isfinite(reading).sum() == most]


def _seconds(text: pl.Series) -> Array:
    """Since midnight, in UTC where a zone is given."""
    clock = text.str.extract_groups(_CLOCK).struct.unnest()
    hours, minutes, seconds, _, zone, zone_minutes = (
        part.cast(pl.Float64, strict=False).fill_null(0).to_numpy() for part in clock
    )
    half = clock.to_series(3).fill_null("").to_numpy()
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm")) - zone
    return np.asarray(3_600 * hours + 60 * (minutes - np.copysign(zone_minutes, zone)) + seconds)
