"""Held-out predictions, and the figures drawn from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from milstudio.arrays import Array, Bools, Floats, Ints
from milstudio.learners.decision import confidences, likely_classes
from milstudio.work import cached_property


@dataclass(frozen=True, eq=False)
class Report:
    """One row for each time that a bag was tested."""

    classes: Array
    bags: Ints
    repeats: Ints
    truth: Bools  # (rows, classes)
    probabilities: Floats  # (rows, classes)
    multi_label: bool
    independent: int  # the number of distinct groups tested
    solitary: Bools | None = None  # the classes that go with no other

    @cached_property
    def predicted(self) -> Bools:
        return likely_classes(self.probabilities, self.multi_label, self.solitary)

    @cached_property
    def right(self) -> Bools:
        """With several labels, a bag is right only if all of them are."""
        return (self.predicted == self.truth).all(axis=1)

    @cached_property
    def confidences(self) -> Floats:
        return confidences(self.probabilities, self.predicted, self.multi_label)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. Repeats and near-copies add no evidence, so they do not narrow it."""
        z, n, p = 1.96, self.independent, self.accuracy
        middle, half = p + z * z / (2 * n), z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
        return max(0.0, (middle - half) / (1 + z * z / n)), min(1.0, (middle + half) / (1 + z * z / n))

    @cached_property
    def aucs(self) -> Floats:
        """Of each class against the rest; NaN where the test bags hold only one side."""
        pairs = zip(self.truth.T, self.probabilities.T, strict=True)
        return np.array(
            [roc_auc_score(truth, p) if 0 < truth.sum() < len(truth) else np.nan for truth, p in pairs]
        )

    @property
    def untested(self) -> Bools:
        """The classes with too few bags to test."""
        return self.truth.sum(axis=0) == 0

    @property
    def auc(self) -> float:
        return float(np.nanmean(self.aucs)) if np.isfinite(self.aucs).any() else 0.5

    @property
    def precision(self) -> Floats:
        return _share((self.truth & self.predicted).sum(axis=0), self.predicted.sum(axis=0))

    @property
    def recall(self) -> Floats:
        return _share((self.truth & self.predicted).sum(axis=0), self.truth.sum(axis=0))

    @property
    def confusion(self) -> Ints:
        """Rows are true classes. Two labels that a bag rightly has are no confusion."""
        missed, wrong = self.truth & ~self.predicted, self.predicted & ~self.truth
        blamed = np.where(missed.any(axis=1, keepdims=True), missed, self.truth)
        return blamed.T.astype(int) @ wrong + np.diag((self.truth & self.predicted).sum(axis=0))

    def cell(self, true: int, predicted: int) -> Ints:
        """The bags behind one cell of `confusion`."""
        rows = self.truth[:, true] & self.predicted[:, predicted]
        if true != predicted:
            missed = self.truth & ~self.predicted
            rows &= ~self.truth[:, predicted] & (missed[:, true] | ~missed.any(axis=1))
        return np.unique(self.bags[rows])

    def roc(self, column: int) -> tuple[Floats, Floats]:
        """False and true positive rates."""
        false, true, _ = roc_curve(self.truth[:, column], self.probabilities[:, column])
        return false, true

    @property
    def calibration_error(self) -> float:
        """Expected calibration error, over ten equal bins of confidence."""
        bins = np.minimum((10 * self.confidences).astype(int), 9)
        return float(np.abs(np.bincount(bins, self.confidences - self.right)).sum() / len(bins))

    @property
    def brier(self) -> float:
        """The mean squared gap between a prediction's confidence and its being right."""
        return float(np.mean((self.confidences - self.right) ** 2))

    def to_json(self) -> dict[str, Any]:
        counts = [len(np.unique(self.bags[truth])) for truth in self.truth.T]
        columns = zip(self.classes.tolist(), counts, self.precision, self.recall, self.aucs, strict=True)
        return {
            "accuracy": self.accuracy,
            "auc": self.auc,
            "interval": [float(end) for end in self.interval],
            "accuracy_by_repeat": [
                float(self.right[self.repeats == r].mean()) for r in np.unique(self.repeats)
            ],
            "calibration_error": self.calibration_error,
            "brier": self.brier,
            "tested": len(np.unique(self.bags)),
            "classes": [
                {
                    "label": label,
                    "tested": count,
                    "precision": _or_none(p),
                    "recall": _or_none(r),
                    "auc": _or_none(a),
                }
                for label, count, p, r, a in columns
            ],
            "confusion": self.confusion.tolist(),
        }


def _share(part: Ints, whole: Ints) -> Floats:
    return np.where(whole > 0, part / np.maximum(whole, 1), np.nan)


def _or_none(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
