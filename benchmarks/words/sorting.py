"""Mean recall, confidence, and what wrong or idle names cost."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.common import heading, line, percent
from benchmarks.small_objects.sets import BACKGROUNDS, HardSet
from benchmarks.words.sets import FAR, NEAR, embeddings, named_set, renamed, rows_of, true_names
from milstudio.arrays import Ints
from milstudio.models import Dataset, PhotoModel
from milstudio.models.predictions.decision import Decisions

Figures = Iterator[tuple[str, float]]
_MOST_UNNAMED = 10
_FOREIGN = ("007", "Reh", "type B")


@dataclass(eq=False)
class _Tester:
    """Predicts the same photos under one set of names after another, as the window would."""

    photos: HardSet
    test: Ints
    last: PhotoModel | None = None

    def decide(self, dataset: Dataset, names: Sequence[str] = ()) -> Decisions:
        self.last = model = PhotoModel(renamed(dataset, names)).learn_sorting(self.last)
        keys = self.photos.photos.ids[self.test].tolist()
        return model.predict(dataset.frames.only(keys)).decide(keys)

    def best(self, dataset: Dataset, names: Sequence[str] = ()) -> Ints:
        return _best(self.decide(dataset, names))

    def recall(self, dataset: Dataset, names: Sequence[str] = ()) -> float:
        return self.photos.mean_recall(self.best(dataset, names), self.test)

    def taken(self, dataset: Dataset, names: Sequence[str], added: Sequence[str]) -> float:
        return float(np.mean(self.best(dataset, [*names, *added]) > max(dataset.state.classes)))

    @property
    def truth(self) -> Ints:
        return self.photos.photos.classes[self.test]


def report_names(options: Namespace) -> None:
    def figures(photos: HardSet) -> Figures:
        tester, names = _Tester(photos, rows_of(photos, options.half)), true_names(photos)
        dataset, test = photos.dataset(np.empty(0, int)), tester.test
        logits = embeddings(photos)[test] @ np.array(list(dataset.texts.values()), np.float32).T
        yield (
            "SigLIP's own zero-shot",
            photos.mean_recall(np.take(dataset.known_ids, logits.argmax(axis=1)), test),
        )
        yield "Names alone", tester.recall(dataset)
        if photos.name in BACKGROUNDS:
            yield (
                "The same, with a background class",
                tester.recall(photos.dataset(test[:0], background=True)),
            )
        decisions = tester.decide(dataset)
        right = _best(decisions) == tester.truth
        yield "Photos that are right", right.mean()
        yield "Mean confidence", decisions.confidence.mean()
        yield "Unsure", decisions.unsure.mean()
        yield "Right among the others", right[~decisions.unsure].mean()
        yield "Unsure, with meaningless names", tester.decide(dataset, _meaningless(len(names))).unsure.mean()
        for key in dataset.known_ids[:_MOST_UNNAMED]:
            state = dataset.state.copy()
            del state.classes[key]
            unsure = tester.decide(replace(dataset, state=state)).unsure
            yield "Unsure, of a class that was not named", unsure[tester.truth == key].mean()
        yield "Taken by two far names", tester.taken(dataset, names, FAR)
        yield "Taken by two near names", tester.taken(dataset, names, NEAR[photos.name])
        chosen = tester.decide(dataset.with_settings(multi_label=True)).chosen
        found = chosen[tester.truth[:, None] == dataset.known_ids].sum()
        yield "With several labels: precision", found / chosen.sum()
        yield "With several labels: recall", found / len(test)

    _table(f"Without labels, %: {options.half}", options, figures)


def report_labels(options: Namespace) -> None:
    def figures(photos: HardSet) -> Figures:
        names, classes = true_names(photos), photos.photos.classes
        both = np.hstack([photos.photos.column("whole"), embeddings(photos)])
        for seed, (train, test) in enumerate(photos.splits(options.shots, options.splits, options.half)):
            tester, dataset = _Tester(photos, test), photos.dataset(train)
            probe = LogisticRegression(C=100, max_iter=1000).fit(both[train], classes[train])
            yield "Probe on both networks", photos.mean_recall(probe.predict(both[test]), test)
            yield (
                "Without words",
                tester.recall(dataset.with_settings(features=dataset.settings.features.without_words)),
            )
            yield "With names", tester.recall(dataset)
            yield "With shuffled names", tester.recall(dataset, _shuffled(names, seed))
            yield "With meaningless names", tester.recall(dataset, _meaningless(len(names)))
            yield "Taken by two far names", tester.taken(dataset, names, FAR)
            yield "Taken by two near names", tester.taken(dataset, names, NEAR[photos.name])

    _table(f"Mean recall with {options.shots} labels a class, %: {options.half}", options, figures)


def report_mixed(options: Namespace) -> None:
    def figures(photos: HardSet) -> Figures:
        classes = photos.photos.classes
        for seed, (train, test) in enumerate(photos.splits(options.shots, options.splits, options.half)):
            tester, new = _Tester(photos, test), np.roll(np.unique(classes), -seed)[0]
            dataset = photos.dataset(train[classes[train] != new])
            found = tester.best(dataset) == new
            yield "Of its photos, it finds", found[tester.truth == new].mean()
            yield "Of the others, it takes", found[tester.truth != new].mean()

    _table(f"One class by name only, the others with {options.shots} labels, %", options, figures)


def _table(title: str, options: Namespace, figures: Callable[[HardSet], Figures]) -> None:
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in options.sets:
        for row, value in figures(named_set(options.data, name)):
            rows[row][name].append(value)
    heading(title, "", *options.sets)
    for row, values in rows.items():
        line(row, *(percent(values[name]) if name in values else "" for name in options.sets))


def _best(decisions: Decisions) -> Ints:
    return np.take(decisions.class_ids, decisions.probabilities.argmax(axis=1))


def _shuffled(names: Sequence[str], seed: int) -> list[str]:
    """No class keeps its own."""
    order = np.random.default_rng(seed).permutation(len(names))
    return [names[place] for place in np.roll(order, 1)[np.argsort(order)]]


def _meaningless(count: int) -> list[str]:
    return [*_FOREIGN, *(f"K{number}" for number in range(count))][:count]
