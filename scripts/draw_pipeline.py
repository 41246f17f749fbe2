"""Draw the way from a photo to its class and its maps, with the real pictures of one of the demo's scenes."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from PIL import Image
from skimage.color import label2rgb
from skimage.segmentation import mark_boundaries

from benchmarks.common import photo_set
from milstudio import read_photo
from milstudio.arrays import Array
from milstudio.features.saliency import overlay
from milstudio.files.places import shipped
from milstudio.models import PhotoModel

_SIZE, _HALF = (300, 200), (0.85, 0.57)
_OURS, _PAPERS, _PLAIN = "#dbe7fd", "#d9f2e4", "#eeeeee"
_SCENE = 2  # of those without a label
Place = tuple[float, float]


def pictures() -> dict[str, Array]:
    with photo_set(shipped("sample_scenes"), "deep") as photos:
        train, test = photos.split(5, 0)
        dataset, row = photos.dataset(train), test[_SCENE]
        key, class_id = int(photos.ids[row]), int(photos.classes[row])
        analysis, pixels = (
            dataset.analysis(key),
            read_photo(photos.store.root / dataset.state.photos[key].path),
        )
        maps = PhotoModel(dataset).maps(analysis)
        photo = np.asarray(Image.fromarray(pixels).resize(_SIZE))

        def enlarged(labels: Array) -> Array:
            return np.asarray(Image.fromarray(np.uint8(labels)).resize(_SIZE, Image.Resampling.NEAREST))

        return {
            "Photo": photo,
            "12 regions (SLIC)": mark_boundaries(photo, enlarged(analysis.parts.region_map), mode="thick"),
            "64 cells (DINOv2)": label2rgb(
                enlarged(analysis.regions.cells.grid), photo, kind="avg", bg_label=-1
            ),
            "Map": overlay(photo, maps.draw(class_id, _SIZE), 0.5),
        }


def box(axes: Axes, place: Place, title: str, text: str, colour: str) -> Place:
    corner = np.subtract(place, (_HALF[0], 0.33))
    axes.add_patch(plt.Rectangle(corner, 2 * _HALF[0], 0.66, facecolor=colour, edgecolor="#888888"))
    axes.text(place[0], place[1] + 0.13, title, ha="center", va="center", weight="bold")
    axes.text(place[0], place[1] - 0.14, text, ha="center", va="center")
    return place


def main(target: str = "docs/images/pipeline.png") -> None:
    figure, axes = plt.subplots(figsize=(10.2, 5.2), layout="constrained")
    photo, regions, cells, saliency = places = (0, 2.1), (2.3, 0.35), (2.3, 2.1), (6.9, 1.25)
    for (x, y), (title, pixels) in zip(places, pictures().items(), strict=True):
        axes.imshow(pixels, extent=(x - _HALF[0], x + _HALF[0], y - _HALF[1], y + _HALF[1]))
        axes.text(x, y + _HALF[1] + 0.06, title, ha="center", weight="bold")
    seen = box(axes, (2.3, 3.65), "The whole photo", "DINOv2, SigLIP", _PLAIN)
    names = box(axes, (4.6, 4.1), "Names", "if words are on", _OURS)
    whole = box(axes, (4.6, 3.2), "Whole photo", "HSR-MIL's coding", _OURS)
    part = box(axes, (4.6, 2.1), "Deciding part", "WitnessMIL", _OURS)
    conmil = box(axes, (4.6, 0.7), "ConMIL", "rates each region", _PAPERS)
    hsr = box(axes, (4.6, -0.2), "HSR-MIL", "rebuilds the bag", _PAPERS)
    stack = box(axes, (6.9, 3.2), "Class: Combined", "weighed by labels", _OURS)
    alone = box(axes, (6.9, -0.2), "Class: as published", "one of the two alone", _PAPERS)
    ways = {
        photo: (seen, cells, regions),
        seen: (names, whole),
        cells: (part,),
        regions: (conmil, hsr),
        names: (stack,),
        whole: (stack,),
        part: (stack, saliency),
        conmil: (saliency, alone),
        hsr: (alone,),
    }
    for (x, y), ends in ways.items():
        for to_x, to_y in ends:
            axes.annotate("", (to_x - _HALF[0], to_y), (x + _HALF[0], y), arrowprops={"arrowstyle": "-|>"})
    axes.set(xlim=(-0.9, 7.8), ylim=(-0.6, 4.5))
    axes.axis("off")
    figure.savefig(target, dpi=90, bbox_inches="tight")


if __name__ == "__main__":
    main()
