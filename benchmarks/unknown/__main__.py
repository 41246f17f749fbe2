"""Piles before any label, classes without labels, good photos alone, and promises."""

from benchmarks.common import parser
from benchmarks.unknown.good_photos import good_photos
from benchmarks.unknown.new_classes import new_classes
from benchmarks.unknown.piles import piles
from benchmarks.unknown.promises import promises
from milstudio.parallel import limited_threads

PARTS = {part.__name__: part for part in (piles, new_classes, good_photos, promises)}

if __name__ == "__main__":
    made = parser(__doc__)
    made.add_argument("--only", choices=list(PARTS))
    made.add_argument("--first-seed", type=int, default=0, help="the defaults were chosen on seeds from 100")
    made.set_defaults(splits=20)
    options = made.parse_args()
    options.seeds = range(options.first_seed, options.first_seed + options.splits)
    with limited_threads:
        for name, part in PARTS.items():
            if options.only in (None, name):
                part(options)
