"""Judge the boundary between two unions of communities, as a whole and where they touch.

One direction cannot follow a bend: it misses the gap between two rings, and sees one in a
horseshoe. Two communities that touch are small enough to be straight, and correct both errors.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lowdim._clusters.contacts import Contacts
from lowdim._clusters.gaps import Gap, measure_gap
from lowdim._clusters.lattice import Lattice
from lowdim._clusters.neighbors import near_pairs
from lowdim._clusters.spacing import measure_spacing, seam_thinning
from lowdim._core.types import Array, Matrix

# The strength from which a boundary is real.
REAL = 2.5

# In few dimensions, communities end wherever the rows happen to be thin. That chance is worth
# this much strength to a whole boundary, and to one contact that few or many edges cross.
_CHANCE_WHOLE, _CHANCE_LOOSE, _CHANCE_TIGHT = 0.5, 1.1, 1.8
# The conductance under which few edges cross a contact.
_LOOSE = 0.005
_CONTACTS_TESTED = 3
# Under this span, edges are short enough for their lengths to measure density.
_LOCAL_SPAN = 0.45
# Communities that each have about two others for neighbours lie along a curve.
_CHAIN_DEGREES, _CHAIN_LENGTH = (1.5, 2.4), 5
# So many communities, each with so few for neighbours, lie along a curve or over a sheet.
_SHEET_COMMUNITIES, _SHEET_DEGREE = 8, 3.5
# A curve is bent if it is this many times as wide as a short piece of it.
_BENT = 2.5
# The ridge of a discriminant along a curve, as a share of the variance of all columns together.
_STIFF = 0.3
# In a true valley, edges are longer by at least this on a curve, and on a sheet or in a solid.
_CHAIN_STRETCH, _SHEET_STRETCH = 1.5, 1.1
# Half the power that a solid of three dimensions would show, for valleys down to this depth.
_STRETCH_POWER, _DEEP = 1 / 6, 0.25
# The span and dimension under which rows form one. Shorter edges can be trusted in more dimensions.
_SHEETS = ((_LOCAL_SPAN, 3.5), (0.27, 5.0), (0.15, 8.0))
_MANY_DIMENSIONS = 10
# From so many rows in the smaller side, a seam must be so many times thinner than the sides.
# A side with hardly more rows than a row has neighbours gives no measure of its own density.
_SEAMS = ((20, 1.3), (40, 1.6))

_SMALLER_ROWS, _LARGER_ROWS, _FEWEST_ROWS = 2_000, 8_000, 300


class GapJudge:
    """Measures the gaps between sets of communities, each given as an array of their numbers."""

    def __init__(
        self,
        points: Array,
        members: list[Array],
        links: Matrix,
        neighbors: Array,
        lattice: Lattice,
    ) -> None:
        """`members` lists each community's points in random order, and `links` sums the graph's
        edges between communities. `neighbors` holds each point's nearest others.
        """
        self._points, self._members = points, members
        self._neighbors, self._lattice = neighbors, lattice
        self._communities = np.zeros(len(points), np.int32)
        for community, rows in enumerate(members):
            self._communities[rows] = community
        self.sizes = np.array([len(rows) for rows in members])
        self._centres = np.array([np.median(points[rows[:255]], axis=0) for rows in members])
        self._contacts = Contacts.of(links, self._centres)
        self._contact_gaps: dict[int, Gap] = {}

    @property
    def is_thin(self) -> bool:
        """Whether the communities lie along a curve or over a sheet."""
        is_wide = len(self.sizes) >= _SHEET_COMMUNITIES
        return bool(is_wide and np.median(self._contacts.degrees) < _SHEET_DEGREE)

    def adjacent(self, labels: Array) -> Array:
        """Given a label for each community, the pairs of labels that touch or are near."""
        names, codes = np.unique(labels, return_inverse=True)
        weights = sparse.csr_array((self.sizes.astype(float), (codes, np.arange(len(codes)))))
        centres = weights @ self._centres / weights.sum(axis=1)[:, None]
        pairs = np.sort(np.vstack([labels[self._contacts.pairs], names[near_pairs(centres)]]))
        return np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)

    def gap(self, first: Array, second: Array) -> Gap:
        """The gap between two sets of communities."""
        gap = self._straight_gap(first, second)
        if gap.strength >= REAL and self._is_one_sheet(first, second):
            return replace(gap, strength=REAL - _CHANCE_WHOLE, is_fold=True)
        return gap

    def _is_one_sheet(self, first: Array, second: Array) -> bool:
        """Whether rows run on from one set into the other, as around the fold of a Swiss roll."""
        smaller = min(self.sizes[first].sum(), self.sizes[second].sum())
        least = max((thinning for rows, thinning in _SEAMS if smaller >= rows), default=None)
        # Distinct points on a lattice are evenly spaced, however many rows they stand for.
        if least is None or self._lattice.has_twins:
            return False
        signs = np.zeros(len(self.sizes), np.int8)
        signs[first], signs[second] = 1, -1
        sides = self._sample(first, second)
        return least > seam_thinning(
            self._points, self._neighbors, sides, lambda rows: signs[self._communities[rows]]
        )

    def _straight_gap(self, first: Array, second: Array) -> Gap:
        across = self._contacts.between(first, second)[:_CONTACTS_TESTED]
        if len(across) == 0:
            return self._measure(first, second)
        is_one_contact = len(first) == len(second) == 1
        whole = self._contact_gap(across[0]) if is_one_contact else self._measure(first, second)
        conductance = self._contacts.conductances[across[0]]
        if whole.strength >= REAL and conductance > 0:
            strength = self._unexplained(whole, across[0], self._sample(first, second))
            whole = replace(whole, strength=strength)
        if whole.strength >= REAL or (is_one_contact and conductance > _LOOSE):
            return whole
        weakest = self._weakest_contact(across)
        if weakest.strength >= REAL and conductance > 0:
            weakest = replace(weakest, strength=weakest.strength - self._chance(across[0]))
        elif conductance > 0:
            return whole
        return weakest if weakest.strength > whole.strength else whole

    def _weakest_contact(self, contacts: Array) -> Gap:
        """The weakest of their gaps, or the first that is not real."""
        gaps = []
        for contact in contacts:
            gaps.append(self._contact_gap(contact))
            if gaps[-1].strength < REAL:
                break
        return min(gaps, key=lambda gap: gap.strength)

    def _chance(self, contact: int) -> float:
        """The strength that a contact may owe to chance, when its sides as a whole show no gap."""
        sides = self._sample(*self._contacts.pairs[contact, :, None])
        spacing = measure_spacing(self._points, self._neighbors, sides, self._contact_gap(contact))
        if (
            spacing.dimension > _MANY_DIMENSIONS
            and self._contacts.degrees[contact] > _CHAIN_DEGREES[1]
        ):
            return _CHANCE_LOOSE
        return _CHANCE_TIGHT if self._contacts.conductances[contact] <= _LOOSE else np.inf

    def _unexplained(self, gap: Gap, contact: int, sides: list[Array]) -> float:
        """The strength of a gap between linked sides, less what a curve or a sheet explains."""
        spacing = measure_spacing(self._points, self._neighbors, sides, gap)
        is_local = spacing.span < _LOCAL_SPAN
        degree = self._contacts.degrees[contact]
        is_loose = self._contacts.conductances[contact] < _LOOSE
        is_long = degree > _CHAIN_DEGREES[0] and len(self.sizes) >= _CHAIN_LENGTH and not is_loose
        if degree < _CHAIN_DEGREES[1] and (is_local or is_long):
            if spacing.stretch > _CHAIN_STRETCH and not self._is_bent(contact, sides):
                return gap.strength - _CHANCE_WHOLE
            chance = _CHANCE_LOOSE if is_loose else _CHANCE_TIGHT
            strength = self._contact_gap(contact).strength
            if strength - chance >= REAL and (not is_loose or self._is_bent(contact, sides)):
                strength = min(strength, self._end_to_end(contact).strength)
            return min(gap.strength, strength - chance)
        confirmed = min(gap.strength, self._contact_gap(contact).strength)
        if self._is_bent(contact, sides):
            gap = replace(gap, strength=confirmed)
        if any(spacing.span < span and spacing.dimension < most for span, most in _SHEETS):
            # The deeper the valley, the more its edges should be stretched.
            least = max(_SHEET_STRETCH, max(gap.depth, _DEEP) ** -_STRETCH_POWER)
            return (gap.strength if spacing.stretch > least else confirmed) - _CHANCE_WHOLE
        return gap.strength

    def _end_to_end(self, contact: int) -> Gap:
        """The gap of a contact on a curve, nearly along the line between its two communities.

        Where a curve bends through many columns, as the spectra of a moving peak do, a free
        discriminant adds the bends up into a step, and so makes a valley wherever it is asked to.
        """
        shrinkage = _STIFF * self._points.shape[1]
        first, second = self._sample(*self._contacts.pairs[contact, :, None])
        return measure_gap(self._points[first], self._points[second], self._lattice, shrinkage)

    def _is_bent(self, contact: int, sides: list[Array]) -> bool:
        piece = self._sample(*self._contacts.pairs[contact, :, None])
        whole, part = (_width(self._points[np.concatenate(rows)]) for rows in (sides, piece))
        return whole > _BENT * part

    def _contact_gap(self, contact: int) -> Gap:
        if contact not in self._contact_gaps:
            self._contact_gaps[contact] = self._measure(*self._contacts.pairs[contact, :, None])
        return self._contact_gaps[contact]

    def _measure(self, first: Array, second: Array) -> Gap:
        one, other = (np.take(self._points, rows, axis=0) for rows in self._sample(first, second))
        return measure_gap(one, other, self._lattice)

    def _sample(self, first: Array, second: Array) -> list[Array]:
        """Rows of both sides at one rate, since unequal rates would make a valley."""
        smaller, larger = sorted(self.sizes[side].sum() for side in (first, second))
        rate = min(1, _SMALLER_ROWS / smaller, max(_LARGER_ROWS / larger, _FEWEST_ROWS / smaller))
        counts = np.ceil(self.sizes * rate).astype(int)
        return [
            np.concatenate([self._members[each][: counts[each]] for each in side])
            for side in (first, second)
        ]


def _width(points: Array) -> float:
    """The deviation along the second principal axis."""
    if points.shape[1] == 1:
        return 0.0
    return float(np.sqrt(abs(np.linalg.eigvalsh(np.cov(points.T))[-2])))
