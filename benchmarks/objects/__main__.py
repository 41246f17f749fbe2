"""Counting, sorting, outlines and speed. Name some of them, or none for all."""

from benchmarks.common import parser
from benchmarks.objects.counting import report_counting, report_sorting
from benchmarks.objects.outlines import BACKGROUNDS, report_outlines
from benchmarks.objects.sets import GIVEN
from benchmarks.objects.speed import report_speed
from milstudio.media import tune_pillow
from milstudio.parallel import limited_threads

REPORTS = {
    "counting": report_counting,
    "sorting": report_sorting,
    "outlines": report_outlines,
    "speed": report_speed,
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("reports", nargs="*", default=list(REPORTS))
    arguments.add_argument("--sets", nargs="+", default=list(GIVEN), help="to count")
    arguments.add_argument("--ways", nargs="+", default=["boxes", "clicks", "labels"], help="to count")
    arguments.add_argument("--masked", nargs="+", default=list(BACKGROUNDS), help="sets to outline")
    arguments.add_argument(
        "--given", nargs="+", default=["labels", "click", "box", "boxes"], help="to outline"
    )
    arguments.add_argument("--features", default="deep")
    arguments.set_defaults(splits=10)
    options = arguments.parse_args()
    tune_pillow()
    with limited_threads:
        for name in options.reports:
            REPORTS[name](options)


if __name__ == "__main__":
    main()
