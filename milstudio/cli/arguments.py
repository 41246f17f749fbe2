"""The commands and their flags. It imports nothing slow, so that `--help` is instant."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from milstudio import __version__
from milstudio.features import DEFAULT_FEATURES, FEATURE_SETS, WORDS
from milstudio.learners import DEFAULT_LEARNER, LEARNERS, PHOTO_LEARNERS

COMMANDS = {
    "train": "learn from labelled photos and save a model",
    "predict": "sort photos with a model",
    "evaluate": "measure accuracy on a photo folder or a bag file",
    "index": "compute and cache the regions of photos",
    "export": "write a project's labels and predictions",
}


class _Parser(argparse.ArgumentParser):
    """An argument parser that reports a mistake in one line, without the usage text."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the command line. A first word that is not a command is a folder to open in the window."""
    if argv and argv[0] in COMMANDS:
        return command_parser(argv[0]).parse_args(argv[1:])
    parser = window_parser()
    arguments = parser.parse_args(argv)
    if arguments.folder and not arguments.folder.is_dir():
        parser.error(f"{str(arguments.folder)!r} is neither a folder nor a command")
    return arguments


def window_parser() -> argparse.ArgumentParser:
    """Build the parser for `milstudio` without a command, which opens the window."""
    parser = _Parser(
        "milstudio",
        usage="milstudio [FOLDER | --demo [scenes | seeds | camera]]\n       milstudio COMMAND ...",
        description="Label a few photos, and MIL Studio sorts the rest and shows why.",
        epilog="commands (each has --help):\n"
        + "\n".join(f"  {name:10}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "folder", nargs="?", type=Path, metavar="FOLDER", help="open these photos in the window"
    )
    start.add_argument(
        "--demo",
        nargs="?",
        const="samples",
        choices=("samples", "scenes", "seeds", "camera"),
        help="open the samples, scenes where a small part decides, seeds to count, or a camera lecture",
    )
    _weights(parser)
    parser.add_argument("--version", action="version", version=f"milstudio {__version__}")
    parser.set_defaults(command=None)
    return parser


def command_parser(name: str) -> argparse.ArgumentParser:
    """Build the parser for one of the `COMMANDS`. Shared options that it lacks still get their defaults."""
    parser = _Parser(f"milstudio {name}", description=f"{COMMANDS[name].capitalize()}.")
    parser.set_defaults(
        command=name,
        features=None,
        words=None,
        margin=None,
        classes=[],
        descriptions=[],
        no_labels=False,
        labels=None,
        label_column=None,
        path_column=None,
        encoding=None,
        label_separator=None,
        class_level=None,
        background=None,
        learner=None,
        multi_label=False,
        scheduler=None,
        objects=None,
        share_of=None,
        site_level=None,
    )
    adders = {"train": _train, "predict": _predict, "evaluate": _evaluate, "index": _index, "export": _export}
    adders[name](parser)
    parser.add_argument(
        "--jobs", type=_at_least(1), metavar="N", help="threads for indexing (default: all cores)"
    )
    _weights(parser)
    return parser


def _train(parser: argparse.ArgumentParser) -> None:
    _photos(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write"
    )
    _learning(parser, PHOTO_LEARNERS)
    _names(parser)
    parser.add_argument(
        "--focus", choices=("object", "context"), help="what saliency shows (default: object)"
    )


def _predict(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    _photos(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="default: standard output")
    parser.add_argument(
        "--saliency", type=Path, metavar="DIR", help="write DIR/<class>/<path>.png for every class"
    )
    parser.add_argument(
        "--counts", type=Path, metavar="FILE", help="also write each photo's counts and areas of objects"
    )
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        metavar="NAME",
        help="switch off a class of the model that does not occur here; repeatable",
    )
    _sites(parser)
    _scheduler(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="a photo folder, or bags as .npz, .mat, .arff or a table"
    )
    _learning(parser, LEARNERS)
    split = parser.add_mutually_exclusive_group()
    split.add_argument(
        "--shots", type=_at_least(1), metavar="K", help="train on K of each class, test on the rest"
    )
    split.add_argument("--folds", type=_at_least(2), metavar="K", help="K-fold cross-validation (default: 5)")
    parser.add_argument(
        "--repeats", type=_at_least(1), default=1, metavar="N", help="different splits (default: 1)"
    )
    parser.add_argument(
        "--seed", type=_at_least(0), default=0, metavar="N", help="of the first split (default: 0)"
    )
    parser.add_argument(
        "--tune", action="store_true", help="weigh kernels and choose settings inside each training set"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def _index(parser: argparse.ArgumentParser) -> None:
    _photos(parser)
    _features(parser)
    _sites(parser)
    _scheduler(parser)


def _export(parser: argparse.ArgumentParser) -> None:
    _photos(parser)
    kind = parser.add_mutually_exclusive_group(required=True)
    kind.add_argument("--csv", type=Path, metavar="FILE", help="a table of labels and predictions")
    kind.add_argument(
        "--folders", type=Path, metavar="DIR", help="copies of the photos, a folder for each class"
    )
    kind.add_argument("--xmp", action="store_true", help="keywords in sidecars beside the photos")
    kind.add_argument(
        "--masks", type=Path, metavar="DIR", help="each photo's saliency for its class, at full size"
    )
    kind.add_argument("--coco", type=Path, metavar="FILE", help="every object's box and outline, as COCO")
    kind.add_argument("--yolo", type=Path, metavar="DIR", help="every object's box, as a YOLO dataset")
    kind.add_argument(
        "--megadetector", type=Path, metavar="FILE", help="every object's box, as Timelapse imports it"
    )
    kind.add_argument("--bursts", type=Path, metavar="FILE", help="a table with one row for each burst")
    kind.add_argument(
        "--counts", type=Path, metavar="FILE", help="a table of each photo's counts and areas of objects"
    )
    kind.add_argument(
        "--visits", type=Path, metavar="FILE", help="a table of visits, like camtrapR's record table"
    )
    kind.add_argument("--report", type=Path, metavar="FILE", help="one HTML page for a person to read")
    kind.add_argument("--piles", type=Path, metavar="FILE", help="each photo's pile; it needs no labels")
    kind.add_argument("--camtrap-dp", type=Path, metavar="DIR", help="a Camtrap DP package")
    parser.add_argument(
        "--sites",
        type=Path,
        metavar="TABLE",
        help="site,latitude,longitude,timezone, and optionally start,end,clock_shift",
    )
    parser.add_argument(
        "--gap",
        type=float,
        metavar="MINUTES",
        help="the longest pause within a visit (default: the project's, else 30)",
    )
    parser.add_argument(
        "--leave-out",
        action="append",
        default=[],
        metavar="NAME",
        help="leave out the bursts that show this class, such as people; repeatable",
    )
    parser.add_argument(
        "--only",
        choices=("labelled", "sure", "all"),
        default="all",
        help="only a person's labels, also what is not unsure, or all (default)",
    )
    parser.add_argument(
        "--split", type=_shares, metavar="80,20", help="the shares of training and validation for --yolo"
    )
    _learning(parser, PHOTO_LEARNERS)
    _names(parser)
    parser.add_argument(
        "--short-names", action="store_true", help="name new sidecars a.xmp, as Lightroom does"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files that exist, or an earlier YOLO export"
    )


def _learning(parser: argparse.ArgumentParser, learners: Iterable[str]) -> None:
    """Add the options that say which labels to learn from, and how."""
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="FILE",
        help="a table or another tool's file; default: the project's, else subfolder names",
    )
    parser.add_argument(
        "--objects",
        type=Path,
        metavar="FILE",
        help="all the objects of some photos: a table, a COCO or MegaDetector file, or a VOC or YOLO folder",
    )
    parser.add_argument(
        "--share-of", metavar="NAME", help='give areas as shares of this class\'s, such as "leaf"'
    )
    parser.add_argument("--label-column", metavar="NAME", help="the table's column of classes")
    parser.add_argument("--label-separator", metavar="SIGN", help="what divides several labels in a cell")
    parser.add_argument("--path-column", metavar="NAME", help="the table's column of photos")
    parser.add_argument("--encoding", metavar="NAME", help="of the table, such as cp1250 (default: detected)")
    parser.add_argument(
        "--class-level", type=_at_least(1), metavar="N", help="take the classes from subfolders at this level"
    )
    parser.add_argument("--multi-label", action="store_true", help="a photo may have several labels")
    parser.add_argument(
        "--background",
        metavar="NAME",
        help='the class of photos in which nothing is to be found, such as "empty"',
    )
    parser.add_argument(
        "--learner", choices=list(learners), help=f"default: the project's, else {DEFAULT_LEARNER.name}"
    )
    parser.add_argument(
        "--published",
        action=argparse.BooleanOptionalAction,
        help="the learner as its paper has it, on the regions alone (default: the project's, else Combined)",
    )
    _features(parser)
    _sites(parser)
    _scheduler(parser)


def _sites(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--site-level",
        type=_at_least(0),
        metavar="N",
        help="the subfolders at this level are fixed cameras' sites; 0 is one site (default: found from "
        "the scenes)",
    )


def _photos(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photos", type=Path, metavar="PHOTOS", help="a folder of photos")


def _features(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--features",
        choices=sorted(FEATURE_SETS),
        help=f"default: the project's, else {DEFAULT_FEATURES.name}",
    )
    parser.add_argument(
        "--margin",
        type=_sides,
        metavar="T,B,L,R",
        help="percent of each side to ignore (default: the project's, else the strips that cameras print)",
    )
    parser.add_argument(
        "--words",
        action=argparse.BooleanOptionalAction,
        help=f"add the network that understands class names (one download of {WORDS.weights.megabytes} MB)",
    )


def _names(parser: argparse.ArgumentParser) -> None:
    """Add the options for classes that are known by a name or a description."""
    parser.add_argument(
        "--class",
        dest="classes",
        action="append",
        metavar="NAME",
        help="a class known by its name, or several with commas; repeatable; implies --words",
    )
    parser.add_argument(
        "--describe",
        dest="descriptions",
        action="append",
        nargs=2,
        metavar=("NAME", "TEXT"),
        help="like --class, with a description that is used in place of the name",
    )
    parser.add_argument(
        "--no-labels", action="store_true", help="ignore the project's labels and the subfolders"
    )


def _scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="send the photos to this Dask cluster")


def _weights(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--weights", type=Path, metavar="DIR", help="a folder with the networks' weights")


def _shares(text: str) -> list[float]:
    try:
        return [float(share) for share in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected two shares such as 80,20, not {text!r}") from None


def _sides(text: str) -> list[int]:
    try:
        top, bottom, left, right = map(int, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected four percentages such as 0,8,0,0, not {text!r}") from None
    return [top, bottom, left, right]


def _at_least(least: int) -> Callable[[str], int]:
    """Return an argument type that accepts whole numbers from `least` up."""

    def whole_number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) < 2**31:
            raise argparse.ArgumentTypeError(f"expected a whole number of at least {least}, not {text!r}")
        return int(text)

    return whole_number
