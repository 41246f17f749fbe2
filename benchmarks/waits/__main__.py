"""Measure the waits of the window. Run it on an otherwise idle machine."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import heading, line, parser
from benchmarks.speed.timing import shown
from benchmarks.speed.window import Figures
from benchmarks.waits.bench import Bench

_STALL, _MEMORY = "Longest stall of the main thread", "Peak memory"
_SCALING = {
    "ready": "launch, until all are predicted",
    _MEMORY: "peak memory",
    "visible": "a label reaches the visible photos",
}

#: Each has a title, a run, and the words for those of its figures that are shown.
PARTS: dict[str, tuple[str, Callable[[Bench], Figures], dict[str, str]]] = {
    "demo": ("The demo, with nothing compiled", Bench.cold_demo, {"first": "first prediction"}),
    "reopen": (
        "Reopening 20,000 photos",
        lambda bench: bench.drive(20, 10, 1000, "settle", "reopen"),
        {"predicted": "until a new label reaches all"},
    ),
    "detectors": (
        "20,000 photos",
        lambda bench: bench.drive(20, 10, 1000, "new_class"),
        {"reached": "a label that changes the detectors reaches all"},
    ),
    "200": (
        "200 classes",
        lambda bench: bench.drive(5, 200, 1000, "evaluate"),
        {"map": "the open map after one label", "evaluated": "Evaluate's first result"},
    ),
    "1000": (
        "1,000 classes",
        lambda bench: bench.drive(5, 1000, 2000, "settle"),
        {
            "ready": "launch, until all predictions and the open map",
            _MEMORY: "peak memory",
            _STALL: "longest stall",
        },
    ),
    "views": (
        "Longest stall",
        lambda bench: bench.drive(5, 10, 100, "views"),
        {f"{_STALL}, {view}": f"opening {view}" for view in ("Evaluate", "Online learning")},
    ),
    "10000": ("10,000 photos", lambda bench: bench.drive(10, 10, 1000, "label"), _SCALING),
    "100000": ("100,000 photos", lambda bench: bench.drive(100, 10, 1000, "label"), _SCALING),
    "unchanged": (
        "100,000 photos",
        lambda bench: bench.drive(100, 10, 1000, "settle", "unchanged"),
        {"current": "launch, until all are predicted, if no label has changed"},
    ),
    "piles": (
        "100,000 photos without labels",
        lambda bench: bench.drive(100, 10, 0, "piles"),
        {"piled": "piles", "mapped": "the map"}
        | {f"{_STALL}, {what}": f"longest stall, {what}" for what in ("piles", "map", "work on a pile")},
    ),
    "commands": (
        "Memory for each further photo",
        Bench.commands,
        {name: f"`{name}`" for name in ("index", "predict", "export")},
    ),
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir()) / "milstudio-waits", help="keeps the photos"
    )
    options = arguments.parse_args()
    bench = Bench(options.work.resolve())
    bench.prepare(options.data)
    heading("Waits", "Work", "Measured")
    for title, run, rows in map(PARTS.get, options.only):
        figures = run(bench)
        for name, words in rows.items():
            value = figures[name]
            size = f"{value / 1000:.1f} kB" if run is Bench.commands else f"{value / 2**30:.2f} GB"
            line(f"{title}: {words}", size if name == _MEMORY or run is Bench.commands else shown(value))


if __name__ == "__main__":
    main()
