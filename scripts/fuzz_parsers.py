"""Feed damaged files to the parsers. Run it from the top folder: python -m scripts.fuzz_parsers"""

import argparse
import itertools
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from milstudio.media import tune_pillow
from milstudio.parallel import limit_threads
from tests.support.fuzzing import TARGETS, accepts


def fuzz(target: str, first_seed: int, seconds: float) -> int:
    """Print each kind of fault once, with its seed, and return how many there were."""
    counts: Counter[str] = Counter()
    places, deadline = set(), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(first_seed)):
            try:
                counts["read" if accepts(target, Path(folder), seed) else "refused"] += 1
            except Exception as error:
                counts["faults"] += 1
                if (place := str(traceback.extract_tb(error.__traceback__)[-1])) not in places:
                    places.add(place)
                    print(f"{target}, seed {seed}:\n{traceback.format_exc(-3)}", flush=True)
    print(
        f"{target}: {counts['read']} read, {counts['refused']} refused, {counts['faults']} faults", flush=True
    )
    return counts["faults"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--seconds", type=float, default=120, help="for each parser")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    limit_threads()
    tune_pillow()
    sys.exit(sum(fuzz(target, arguments.seed, arguments.seconds) for target in arguments.only) > 0)


if __name__ == "__main__":
    main()
