"""The list of export formats, which the window, the command and the Python API share."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from milstudio.export.coco import export_coco
from milstudio.export.counts import export_counts
from milstudio.export.folders import export_folders
from milstudio.export.ledger import Ledger
from milstudio.export.maps import export_masks
from milstudio.export.megadetector import export_megadetector
from milstudio.export.piles import export_piles
from milstudio.export.report import export_report
from milstudio.export.rows import Results
from milstudio.export.sidecars import export_sidecars
from milstudio.export.survey.bursts import export_bursts
from milstudio.export.survey.camtrap_dp import export_camtrap_dp
from milstudio.export.survey.visits import export_visits
from milstudio.export.table import export_table
from milstudio.export.tally import Tally
from milstudio.export.yolo import USUAL_SPLIT, export_yolo
from milstudio.project import State


class Target(enum.Enum):
    """The kind of place that an export writes to."""

    FILE = enum.auto()
    FOLDER = enum.auto()
    BESIDE_PHOTOS = enum.auto()


@dataclass(frozen=True)
class Options:
    """The user's choices for an export. Each format reads those that concern it."""

    overwrite: bool = False
    short_names: bool = False  # name new sidecars a.xmp, and not a.jpg.xmp
    split: Sequence[float] = USUAL_SPLIT  # YOLO's shares of training and validation


@dataclass(frozen=True)
class Format:
    """One kind of export: its names, the kind of place that it goes to, and the function that writes it."""

    name: str  # that of the command's flag, and of the argument of `Collection.export`
    title: str
    target: Target
    write: Callable[[Results, Path, Options], Tally]
    file_name: str = ""  # the name to suggest for the file
    boxes: bool = False  # whether the export holds objects
    needs_labels: bool = True


def _plain(export: Callable[..., Tally]) -> Callable[[Results, Path, Options], Tally]:
    """Adapt an export function whose only option is `overwrite` to the signature of `Format.write`."""
    return lambda results, target, options: export(results, target, overwrite=options.overwrite)


TABLE = Format("csv", "Table of photos (CSV)", Target.FILE, _plain(export_table), "labels.csv")
BURSTS = Format("bursts", "Table of bursts (CSV)", Target.FILE, _plain(export_bursts), "bursts.csv")
VISITS = Format(
    "visits", "Table of visits (CSV, as camtrapR's)", Target.FILE, _plain(export_visits), "visits.csv"
)
CAMTRAP_DP = Format("camtrap_dp", "Camtrap DP package", Target.FOLDER, _plain(export_camtrap_dp))
COUNTS = Format(
    "counts",
    "Counts and areas of objects (CSV)",
    Target.FILE,
    _plain(export_counts),
    "counts.csv",
    boxes=True,
)
SIDECARS = Format(
    "xmp",
    "Keywords in XMP sidecars",
    Target.BESIDE_PHOTOS,
    lambda results, _, options: export_sidecars(results, short=options.short_names),
)
YOLO = Format(
    "yolo",
    "Boxes: YOLO dataset",
    Target.FOLDER,
    lambda results, to, options: export_yolo(results, to, overwrite=options.overwrite, split=options.split),
    boxes=True,
)
FORMATS = (
    TABLE,
    Format("report", "Report to read (HTML)", Target.FILE, _plain(export_report), "report.html"),
    Format(
        "piles", "Table of piles (CSV)", Target.FILE, _plain(export_piles), "piles.csv", needs_labels=False
    ),
    BURSTS,
    VISITS,
    CAMTRAP_DP,
    COUNTS,
    Format("folders", "Copies in class folders", Target.FOLDER, _plain(export_folders)),
    SIDECARS,
    Format("masks", "Saliency masks", Target.FOLDER, _plain(export_masks)),
    Format("coco", "Boxes and outlines: COCO", Target.FILE, _plain(export_coco), "coco.json", boxes=True),
    YOLO,
    Format(
        "megadetector",
        "Boxes: MegaDetector file for Timelapse",
        Target.FILE,
        _plain(export_megadetector),
        "recognitions.json",
        boxes=True,
    ),
)


def earlier_files(kind: Format, target: Path, state: State) -> int:
    """Return how many files in a folder an export of this kind would replace or remove."""
    ledger = Ledger(target, kind.name)
    return len(ledger.intact if kind in (YOLO, CAMTRAP_DP) else ledger.of_collection(state)[0])
