"""Choose the pages of a TIFF that make its picture, and say what that leaves out."""

import contextlib
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

MOST_CHANNELS = 7
_MOST_UNNAMED_CHANNELS = 4
_MOST_SEARCHED = 16  # pages, among which the full picture is sought
_THUMBNAIL = 4  # a first page this many times narrower than the largest is a thumbnail


@dataclass(frozen=True)
class Pages:
    """The pages of a TIFF that make its picture, with a remark on what is left out."""

    main: Any  # the page that tells the size and the kind of the pixels
    stack: list[list[int]] | None = None  # for several pages: each channel's page numbers in the first series
    remark: str = ""


def choose_pages(tiff: Any) -> Pages:
    """Choose the pages to show of a `tifffile.TiffFile`.

    That is the largest page if the first is only a thumbnail, else the channels and slices of a scientific
    stack, else the first page.
    """
    first, pages = tiff.pages.first, []
    with contextlib.suppress(Exception):  # a damaged later page does not spoil the first
        pages = [page.aspage() for page in itertools.islice(tiff.pages, _MOST_SEARCHED)]
        pages = [page for page in (*pages, *(first.pages or ())) if not page.is_mask]
    largest = max(pages, key=lambda page: page.imagewidth * page.imagelength, default=first)
    if largest.imagewidth > first.imagewidth * (1 if first.is_reduced else _THUMBNAIL - 0.01):
        return Pages(largest)
    deep = first.bitspersample > 8 or first.sampleformat != 1
    if tiff.is_imagej or tiff.is_ome or tiff.is_shaped or deep:
        with contextlib.suppress(Exception):  # a description that does not fit the pages
            if (stacked := _stacked(first, tiff.series[0], deep=deep)).stack:
                return stacked
    further = any(not page.is_reduced and page.imagewidth * 2 > first.imagewidth for page in pages[1:])
    return Pages(first, remark="only the first of several pages is used" * further)


def _stacked(first: Any, series: Any, *, deep: bool) -> Pages:
    """Arrange the pages of a series by channel and slice, and keep only the first along any other axis.

    `deep` pages have more than 8 bits, or signed or floating-point values. Deep grey pages with no name for
    their axis are channels if they are few, and otherwise slices.
    """
    shape = series.shape[: len(series.shape) - len(first.shape)]
    axes, grey = series.axes[: len(shape)], first.samplesperpixel == 1
    if deep and grey and axes in ("I", "Q"):
        axes = "C" if shape[0] <= _MOST_UNNAMED_CHANNELS else "Z"
    kept = "CZ" if grey else "Z"
    numbers = np.arange(math.prod(shape)).reshape(shape)[
        tuple(slice(None if axis in kept else 1) for axis in axes)
    ]
    order = sorted(range(len(axes)), key=lambda place: axes[place] != "C")
    channels = shape[axes.index("C")] if grey and "C" in axes else 1
    stack = numbers.transpose(order).reshape(channels, -1)[:MOST_CHANNELS]
    remarks = {
        "the slices of a z-stack are projected into one picture": stack.shape[1] > 1,
        f"only the first {MOST_CHANNELS} channels are used": channels > MOST_CHANNELS,
        "only the first of several times or pages is used": numbers.size < math.prod(shape),
    }
    return Pages(
        first,
        stack.tolist() if stack.size > 1 else None,
        "; ".join(text for text in remarks if remarks[text]),
    )
