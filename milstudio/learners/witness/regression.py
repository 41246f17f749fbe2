"""Ridge regression from a bag's pooled witness to its classes, with exact held-out predictions."""

from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Bools, Floats, Ints, unit_length


@dataclass(frozen=True, eq=False)
class Regression:
    """A ridge regression that maps a bag's witness to 1 for its classes and to 0 for the others.

    The bags are weighted so that each class weighs the same.
    """

    centre: Floats  # (axes,): subtracted from every witness
    rows: Floats  # (bags, axes): the witnesses, centred and at unit length
    weights: Floats  # of the bags
    inverse: Floats  # of the weighted and regularised scatter of the rows
    base: Floats  # (classes,): the mean target
    coefficients: Floats  # (axes, classes)

    @classmethod
    def fit(cls, witnesses: Floats, members: Bools, weights: Floats, ridge: float) -> "Regression":
        """Fit to `witnesses` (bags, axes), their classes `members` (bags, classes) and the bags' weights."""
        rarity = (members / np.maximum(weights @ members, 1e-300)).sum(axis=1)
        weights = weights * np.where(rarity > 0, rarity, 1 / max(weights[rarity == 0].sum(), 1e-300))
        weights = weights / weights.mean()
        # One more bag at the origin keeps two witnesses from pointing exactly away from each other.
        centre, base = weights @ witnesses / (len(weights) + 1), weights @ members / len(weights)
        rows = unit_length(witnesses - centre)
        inverse = np.linalg.inv(rows.T * weights @ rows + ridge * np.eye(rows.shape[1]))
        return cls(centre, rows, weights, inverse, base, inverse @ (rows.T * weights @ (members - base)))

    def predict(self, witnesses: Floats) -> Floats:
        """Return the predictions (bags, classes) for `witnesses` (bags, axes)."""
        return self.base + unit_length(witnesses - self.centre) @ self.coefficients

    def held_out(self, members: Bools, groups: Ints) -> Floats:
        """Predict each training bag as a fit without its group would. Returns (bags, classes)."""
        errors, spread = members - self.base - self.rows @ self.coefficients, self.rows @ self.inverse
        sizes = np.bincount(groups)
        alone = sizes[groups] == 1
        errors[alone] /= (1 - self.weights * np.einsum("ij,ij->i", spread, self.rows))[alone, None]
        for group in np.flatnonzero(sizes > 1):
            own = groups == group
            rows, weights = self.rows[own], self.weights[own]
            errors[own] += rows @ self._inverse_without(own) @ (rows.T * weights @ errors[own])
        return members - errors

    def influence(self, witness: Floats, left_out: Bools) -> Floats:
        """Return how much each training bag's classes count in the prediction for one witness.

        The bags that `left_out` marks are taken out of the fit, and count 0.
        """
        row = unit_length(witness - self.centre)
        return ~left_out * self.weights * (self.rows @ (self._inverse_without(left_out) @ row))

    def _inverse_without(self, left_out: Bools) -> Floats:
        """Return `inverse` as it would be without the bags that `left_out` marks."""
        rows = self.rows[left_out] * np.sqrt(self.weights[left_out, None])
        if len(rows) > rows.shape[1]:
            return np.linalg.inv(np.linalg.inv(self.inverse) - rows.T @ rows)
        spread = rows @ self.inverse
        return self.inverse + spread.T @ np.linalg.solve(np.eye(len(rows)) - spread @ rows.T, spread)
