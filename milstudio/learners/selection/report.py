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
    """The held-out predictions of an evaluation, with one row for each time that a bag was tested."""

    classes: Array
    bags: Ints  # (rows,): the index of the tested bag
    repeats: Ints  # (rows,): the repeat of the protocol in which it was tested
    truth: Bools  # (rows, classes)
    probabilities: Floats  # (rows, classes)
    multi_label: bool
    independent: int  # the number of distinct groups tested
    solitary: Bools | None = None  # marks the classes that go with no other, as for `likely_classes`

    @cached_property
    def predicted(self) -> Bools:
        """A mask (rows, classes) of the predicted classes."""
        return likely_classes(self.probabilities, self.multi_label, self.solitary)

    @cached_property
    def right(self) -> Bools:
        """Whether each row was predicted correctly. With several labels, all of them must be right."""
        return (self.predicted == self.truth).all(axis=1)

    @cached_property
    def confidences(self) -> Floats:
        return confidences(self.probabilities, self.predicted, self.multi_label)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval of the accuracy.

        Repeats and near-copies add no evidence, so they do not narrow it.
        """
        z, n, p = 1.96, self.independent, self.accuracy
        middle, half = p + z * z / (2 * n), z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
        return max(0.0, (middle - half) / (1 + z * z / n)), min(1.0, (middle + half) / (1 + z * z / n))

    @cached_property
    def aucs(self) -> Floats:
        """The area under the ROC curve of each class against the rest.

        It is NaN for a class that all of the tested bags have, or none.
        """
        pairs = zip(self.truth.T, self.probabilities.T, strict=True)
        return np.array(
            [roc_auc_score(truth, p) if 0 < truth.sum() < len(truth) else np.nan for truth, p in pairs]
        )

    @property
    def untested(self) -> Bools:
        """A mask of the classes of which no bag was tested, because they have too few."""
        return self.truth.sum(axis=0) == 0

    @property
    def auc(self) -> float:
        """The mean of the classes' `aucs`, or 0.5 if none has one."""
        return float(np.nanmean(self.aucs)) if np.isfinite(self.aucs).any() else 0.5

    @property
    def precision(self) -> Floats:
        """The precision of each class, or NaN for one that was never predicted."""
        return _share((self.truth & self.predicted).sum(axis=0), self.predicted.sum(axis=0))

    @property
    def recall(self) -> Floats:
        """The recall of each class, or NaN for one that was not tested."""
        return _share((self.truth & self.predicted).sum(axis=0), self.truth.sum(axis=0))

    @property
    def confusion(self) -> Ints:
        """The confusion matrix, with true classes as rows and predicted ones as columns.

        Two labels that a bag rightly has do not count as a confusion.
        """
        missed, wrong = self.truth & ~self.predicted, self.predicted & ~self.truth
        blamed = np.where(missed.any(axis=1, keepdims=True), missed, self.truth)
        return blamed.T.astype(int) @ wrong + np.diag((self.truth & self.predicted).sum(axis=0))

    def cell(self, true: int, predicted: int) -> Ints:
        """Return the indices of the bags that are counted in one cell of `confusion`."""
        rows = self.truth[:, true] & self.predicted[:, predicted]
        if true != predicted:
            missed = self.truth & ~self.predicted
            rows &= ~self.truth[:, predicted] & (missed[:, true] | ~missed.any(axis=1))
        return np.unique(self.bags[rows])

    def roc(self, column: int) -> tuple[Floats, Floats]:
        """Return the false and the true positive rates along the ROC curve of the class in `column`."""
        false, true, _ = roc_curve(self.truth[:, column], self.probabilities[:, column])
        return false, true

    @property
    def calibration_error(self) -> float:
        """The expected calibration error, over ten equal bins of confidence."""
        bins = np.minimum((10 * self.confidences).astype(int), 9)
        return float(np.abs(np.bincount(bins, self.confidences - self.right)).sum() / len(bins))

    @property
    def brier(self) -> float:
        """The Brier score: the mean squared gap between a prediction's confidence and its being right."""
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
