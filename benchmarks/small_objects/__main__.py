"""Sorting and maps where a small part decides, beside logistic regression on the whole photo."""

import argparse
import warnings
from pathlib import Path

from benchmarks.small_objects import maps, sorting
from milstudio.parallel import limit_threads

PARTS = {
    "sorting": sorting.report_sorting,
    "counts": sorting.report_other_counts,
    "background": sorting.report_background,
    "offer": sorting.report_offer,
    "maps": maps.report_maps,
    "marks": maps.report_marks,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=Path("../shared/data"), help="the folder of the photo sets"
    )
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    options = parser.parse_args()
    limit_threads()
    warnings.filterwarnings("ignore", "The number of unique classes")  # the probe, with one label a class
    for part in options.only:
        PARTS[part](options)


if __name__ == "__main__":
    main()
