"""Sorting on cameras without a label, empty bursts, clips, maps, and the time that these take."""

from benchmarks.cameras.clips import clips
from benchmarks.cameras.empties import empties
from benchmarks.cameras.maps import maps
from benchmarks.cameras.new_sites import new_sites
from benchmarks.cameras.speed import speed
from benchmarks.common import parser
from milstudio.parallel import limited_threads

PARTS = {part.__name__: part for part in (new_sites, empties, clips, maps, speed)}

if __name__ == "__main__":
    made = parser(__doc__)
    made.add_argument("--only", choices=list(PARTS))
    made.set_defaults(splits=10)
    options = made.parse_args()
    with limited_threads:
        for name, part in PARTS.items():
            if options.only in (None, name):
                part(options)
