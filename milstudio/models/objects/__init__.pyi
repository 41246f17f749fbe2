from .census import Census, Evidence, content_keys, evidence_key, lies_in
from .detector import Detector
from .finder import Finder, objects_in_map
from .sampling import FEWEST_PLOTS, USUAL_PLOTS, Total, draw_sample, open_plots, totals

__all__ = [
    "FEWEST_PLOTS",
    "USUAL_PLOTS",
    "Census",
    "Detector",
    "Evidence",
    "Finder",
    "Total",
    "content_keys",
    "draw_sample",
    "evidence_key",
    "lies_in",
    "objects_in_map",
    "open_plots",
    "totals",
]
