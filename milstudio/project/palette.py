"""The colours of classes."""

import functools
import itertools
from collections.abc import Container

import numpy as np

from milstudio.arrays import Floats

NONE_COLOUR = "#8a8f98"
# Paul Tol's and Okabe and Ito's colours, which stay apart with colour blindness.
_FIRST = "#e69f00 #56b4e9 #009e73 #cc79a7 #d55e00 #4477dd #bbcc33 #aa66dd #44bbaa #ee6677".split()
_COLOURS = 100
_LIGHTNESS = (0.45, 0.88)  # in Oklab: what shows on the light and on the dark theme
_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_AXES = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def free_colour(taken: Container[str], number: int) -> str:
    """Return the palette's first colour that is not `taken`. If all are, the class's `number` picks one."""
    colours = _palette()
    return next((colour for colour in colours if colour not in taken), colours[number % len(colours)])


def oklab(colours: list[str]) -> Floats:
    """Convert "#rrggbb" colours to Ottosson's Oklab, (colours, 3), where distances match the eye's."""
    light = (np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255) ** 2.2
    return np.cbrt(light @ _CONES.T) @ _AXES.T


@functools.cache
def _palette() -> list[str]:
    """Extend the first colours to the whole palette, each time by the colour farthest from all so far."""
    choices = [f"#{bytes(rgb).hex()}" for rgb in itertools.product(range(24, 256, 32), repeat=3)]
    places, colours = oklab(choices), list(_FIRST)
    gaps = np.linalg.norm(places[:, None] - oklab([*colours, NONE_COLOUR]), axis=2).min(axis=1)
    gaps[(places[:, 0] < _LIGHTNESS[0]) | (places[:, 0] > _LIGHTNESS[1])] = 0
    while len(colours) < _COLOURS:
        colours.append(choices[best := int(gaps.argmax())])
        gaps = np.minimum(gaps, np.linalg.norm(places - places[best], axis=1))
    return colours
