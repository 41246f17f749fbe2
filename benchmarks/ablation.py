"""What each scorer and the regions earn, beside a probe and torchmil's attention MIL on the same splits."""

import contextlib
import io
import subprocess
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.common import heading, line, parser, percent
from benchmarks.small_objects.sets import HardSet, Split
from benchmarks.words.sets import named_set
from milstudio import learners
from milstudio.arrays import Ints
from milstudio.learners.witness import whitening, witnessmil
from milstudio.models import Dataset, cell_bags, region_bags
from milstudio.models.sorting import sorter, space, whole
from milstudio.parallel import limit_threads, parallel_map
from milstudio.store import Frames

SETS = ("traps", "ranch", "tiles", "aerial", "birds", "flowers", "msrc", "corel1k")
_REGION_SHARE = 0.06
Variant = Callable[[], contextlib.AbstractContextManager[object]]


def _only(*names: str) -> Variant:
    return lambda: mock.patch.object(sorter, "SCORERS", {name: sorter.SCORERS[name] for name in names})


def _with_regions(dataset: Dataset, frames: Frames) -> learners.Packed:
    """The regions are the instances, and each has the whole photo's features too."""
    regions, wholes = region_bags(frames, "importance"), dataset.space.wholes(frames, (0.8, 0.2))
    rows, shared = regions.instances * _REGION_SHARE**0.5, wholes * (1 - _REGION_SHARE) ** 0.5
    return learners.Packed.from_rows(rows, regions.sizes, regions.weights, shared)


def _constant(module: object, name: str, value: float) -> Variant:
    @contextlib.contextmanager
    def changed() -> Iterator[None]:
        with mock.patch.object(module, name, value), mock.patch.object(space, "_latest", {}):
            yield

    return changed


#: Each has its settings, whether it has names, and what it changes in the code.
ROWS: dict[str, tuple[dict[str, object], bool, Variant]] = {
    "Combined": ({}, False, contextlib.nullcontext),
    "With the regions added to the whole photo": (
        {},
        False,
        lambda: mock.patch.object(whole, "sorting_bags", _with_regions),
    ),
    "The whole photo alone (HSR-MIL)": ({}, False, _only("whole")),
    "The deciding part alone (WitnessMIL)": ({}, False, _only("part")),
    "Without WitnessMIL's peaks": ({}, False, _constant(witnessmil, "_PEAK_SHARE", 0.0)),
    "Without its regression": ({}, False, _constant(witnessmil, "_PEAK_SHARE", 1.0)),
    "Without whitening": ({}, False, _constant(whitening, "_POWER", 0.0)),
    "Without taking off the scene": ({}, False, _constant(whitening, "_SCENE_SHARE", 0.0)),
    "Without rarity": ({}, False, _constant(whitening, "_COMMON_COST", 0.0)),
    "Combined, with ConMIL": ({"learner": "conmil"}, False, contextlib.nullcontext),
    "Combined, with names": ({}, True, contextlib.nullcontext),
    "With names, without the part": ({}, True, _only("whole", "names")),
    "With names, without the whole photo": ({}, True, _only("part", "names")),
    "HSR-MIL as published": ({"published": True}, False, contextlib.nullcontext),
    "ConMIL as published": ({"published": True, "learner": "conmil"}, False, contextlib.nullcontext),
}


def _recall(photos: HardSet, splits: list[Split], settings: dict[str, object], words: bool) -> str:
    """On a table of its own, since a changed constant does not change the name of the whitened cells."""
    frames = Frames.of(photos.photos.whole.frames)
    features = replace(photos.photos.whole.settings.features, words=words)

    def recall(split: Split) -> float:
        return photos.recall(
            replace(photos.dataset(split[0], features=features, **settings), frames=frames), split[1]
        )

    return percent([recall(splits[0]), *parallel_map(recall, splits[1:])])


def _attention_mil(python: str, photos: HardSet, splits: list[Split], *, whitened: bool) -> str:
    dataset, request = photos.photos.whole, io.BytesIO()
    frames = dataset.frames.only(photos.photos.ids.tolist())
    bags = learners.at_unit_length(dataset.space.cells(frames)) if whitened else cell_bags(frames)
    cells = whitening.stacked(bags, np.arange(len(bags)))
    np.savez(request, *(train for train, _ in splits), cells=cells, classes=photos.photos.classes)
    command = [python, str(Path(__file__).with_name("attention_peer.py"))]
    ran = subprocess.run(command, input=request.getvalue(), stdout=subprocess.PIPE, check=True)
    predicted: Ints = np.load(io.BytesIO(ran.stdout))
    return percent(
        [photos.mean_recall(own[test], test) for own, (_, test) in zip(predicted, splits, strict=True)]
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.set_defaults(splits=10)
    arguments.add_argument("--torch", metavar="PYTHON", help="a Python that has torchmil")
    options = arguments.parse_args()
    limit_threads()
    warnings.filterwarnings("ignore", "The number of unique classes")
    half = {None: "whole set", "development": "development half", "unseen": "other half"}[options.half]
    cases = [
        (photos := named_set(options.data, name), photos.splits(5, options.splits, half)) for name in SETS
    ]
    heading(f"Mean recall, %, with five labels a class and deep features: {half}", "", *SETS)
    for title, (settings, words, variant) in ROWS.items():
        with variant():
            line(title, *(_recall(*case, settings, words) for case in cases))
    line(
        "Probe on the whole photo",
        *(percent([p.probe_recall(*split) for split in splits]) for p, splits in cases),
    )
    for whitened, cells in ((False, "the cells"), (True, "the whitened cells")) if options.torch else ():
        line(
            f"Attention MIL on {cells}",
            *(_attention_mil(options.torch, *case, whitened=whitened) for case in cases),
        )


if __name__ == "__main__":
    main()
