"""ConMIL's Figure 3 and Table 3: AUC, accuracy and time for orders 1 to 6."""

import time

import numpy as np

from benchmarks.papers import photos
from benchmarks.papers.output import Panel, plot, spread, table
from benchmarks.papers.setup import Setup, halves, pick
from benchmarks.papers.synthetic import Variant
from milstudio.arrays import Array
from milstudio.learners.bags import Bag
from milstudio.learners.conmil.conmil import ConMIL

_ORDERS = range(1, 7)


def run(setup: Setup) -> str:
    corel = photos.load(setup, "corel1k", "classic")
    splits = setup.map(_split, ((corel.bags, corel.y, seed) for seed in setup.repeats(3)))
    auc, accuracy, seconds, variant = np.transpose(splits, (2, 1, 0))
    panels = [
        Panel("corel1k, classic features", "Order", "Mean AUC", _ORDERS, {"ConMIL": auc.mean(axis=1)}),
        Panel("Ten classes, one core", "Order", "Seconds to fit", _ORDERS, {"ConMIL": seconds.mean(axis=1)}),
    ]
    plot(setup.out / "papers-orders.png", panels)
    rows = [
        ["Mean AUC", *(spread(own, 3) for own in auc)],
        ["Mean AUC of the variant", *(spread(own, 3) for own in variant)],
        ["Accuracy, %", *(spread(100 * own) for own in accuracy)],
        ["CPU seconds to fit", *(f"{own.mean():.1f}" for own in seconds)],
        ["*Published minutes, 50 classes*", *(f"*{minutes}*" for minutes in (0.67, 2.5, 6, 28, 100, 200))],
    ]
    return table(["Order", *map(str, _ORDERS)], rows)


def _split(bags: list[Bag], y: Array, seed: int) -> list[tuple[float, float, float, float]]:
    train, test = halves(y, seed)
    ConMIL(scale=None).fit(bags[:4], [0, 0, 1, 1])  # compiles the kernels before the clock starts
    tested, results = pick(bags, test), []
    for order in _ORDERS:
        started = time.process_time()
        model = ConMIL(order, scale=None).fit(pick(bags, train), y[train])
        seconds = time.process_time() - started
        variant = Variant(order, scale=None).fit(pick(bags, train), y[train])
        aucs = [photos.class_aucs(own, tested, y[test]).mean() for own in (model, variant)]
        results.append((aucs[0], model.score(tested, y[test]), seconds, aucs[1]))
    return results
