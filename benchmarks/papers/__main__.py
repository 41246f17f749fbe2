"""Run the chosen experiments, and write their tables and figures to one folder."""

import argparse
import importlib
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.papers.setup import Setup
from milstudio.errors import MilStudioError

#: Each is a module of this package with a function `run(setup)` that returns Markdown.
EXPERIMENTS = (
    "table3",
    "table4",
    "imbalance",
    "online",
    "corel",
    "regions",
    "caltech",
    "orders",
    "synthetic",
)
ON_REQUEST = ("defaults", "peer")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"of {', '.join(EXPERIMENTS)} (default: all); only when named: {', '.join(ON_REQUEST)}",
    )
    parser.add_argument("--quick", action="store_true", help="one repeat and less data, to see that it runs")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="default: %(default)s")
    parser.add_argument("--out", type=Path, default=Path("build/papers"), help="default: %(default)s")
    parser.add_argument("--jobs", type=int, default=2, help="processes (default: %(default)s)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in EXPERIMENTS + ON_REQUEST]:
        parser.error(f"there is no experiment {unknown[0]!r}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder; docs/results/papers.md says what --data must hold")
    setup = Setup(arguments.data, arguments.out, arguments.quick, max(arguments.jobs, 1))
    setup.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or EXPERIMENTS:
        started, used = time.perf_counter(), time.process_time()
        with threadpool_limits(1):
            text = importlib.import_module(f"benchmarks.papers.{name}").run(setup)
        (setup.out / f"{name}.md").write_text(text + "\n", encoding="utf-8")
        print(f"## {name}\n\n{text}\n", flush=True)
        wall, own = time.perf_counter() - started, time.process_time() - used
        print(f"{name} took {wall:.0f} s ({own:.0f} s of CPU in this process)", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except MilStudioError as error:
        sys.exit(str(error))
