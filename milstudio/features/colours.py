"""The colour scale of saliency: fixed from 0 to 1, and readable with any colour vision."""

import functools

import numpy as np

from milstudio.arrays import Pixels

# Eleven stops of "inferno" (van der Walt and Smith, CC0). Its lightness rises steadily.
_STOPS = "000004 160b39 420a68 6a176e 932667 bc3754 dd513a f37819 fca50a f6d746 fcffa4"


@functools.cache
def saliency_colours() -> Pixels:
    """Return the RGB colour of each 8-bit saliency value, as a table (256, 3)."""
    stops = np.frombuffer(bytes.fromhex(_STOPS), np.uint8).reshape(-1, 3)
    places = np.linspace(0, 255, len(stops))
    return np.column_stack([np.interp(np.arange(256), places, c) for c in stops.T]).round().astype(np.uint8)
