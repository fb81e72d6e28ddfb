"""The section on rotated factors: each one's items, in the words that respondents saw."""

from lowdim._core.wording import percent
from lowdim._findings.factors import SALIENT, Factors
from lowdim._report.blocks import Block, Chart, Listing, Section
from lowdim.plot._factors import loadings, two_decimals

_LISTED_FACTORS, _LISTED_ITEMS = 20, 40


def factor_section(factors: Factors) -> Section:
    shown = range(min(len(factors.names), _LISTED_FACTORS))
    blocks: list[Block] = [_item_listing(factors, at) for at in shown]
    caption = "A clear structure has one strong cell in each line."
    if len(factors.names) > len(shown):
        caption += " loadings.csv holds every factor."
    blocks.append(Chart("loadings", loadings(factors), caption, wide=True))
    meaning = "A loading is an item's correlation with the factor"
    if factors.correlations is not None:
        meaning = "A loading is what a factor adds to an item while the others stay the same"
        lines = factors.correlations[: len(shown), : len(shown)]
        rows = [[factors.names[at], *map(two_decimals, lines[at])] for at in shown]
        header, numeric = ["", *factors.names[: len(shown)]], range(1, len(shown) + 1)
        caption = "If all are near 0, varimax gives much the same, and is simpler."
        blocks.append(Listing("How the factors correlate", caption, header, rows, numeric))
    introduction = (
        f"Name each factor by its items. {meaning}; a negative one marks an item that runs the "
        "other way. Its communality is the share of its variance that all the factors describe. "
        "These are rotated principal components, whose loadings run a little higher than those of "
        "common factor analysis."
    )
    return Section("factors", "The factors", [introduction], blocks)


def _item_listing(factors: Factors, factor: int) -> Listing:
    every = factors.items(factor)
    items = every[:_LISTED_ITEMS]
    rows = []
    for item in items:
        name = ": ".join(filter(None, [factors.columns[item], factors.wording[item]]))
        own = factors.loadings[item]
        salient = [at for at, loading in enumerate(own) if at != factor and abs(loading) >= SALIENT]
        cross = ", ".join(f"{factors.names[at]} ({two_decimals(own[at])})" for at in salient) or "–"
        rows.append([name, two_decimals(own[factor]), percent(factors.communalities[item]), cross])
    caption = f"{percent(factors.axes.variance_shares[factor])} of the variance."
    if len(items) < len(every):
        caption += f" The first {len(items)} of {len(every):,} items."
    if not len(items):
        caption += " No item loads most on it, so there may be too many factors."
    header = ["Item", "Loading", "Communality", "Also on"]
    wide = any(len(row[0]) > 40 for row in rows)
    return Listing(factors.names[factor], caption, header, rows, numeric=[1, 2], wide=wide)
