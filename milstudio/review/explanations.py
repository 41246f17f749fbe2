"""Everything that is shown about one photo: its regions, its maps and the reasons for its class."""

from collections.abc import Mapping
from dataclasses import dataclass

from milstudio import features
from milstudio.arrays import Floats, Pixels
from milstudio.features import Analysis
from milstudio.models import Maps, PhotoModel, Reasons

_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Explanation:
    """What is shown about one photo: its regions, its saliency maps and the reasons for its class."""

    photo: int
    analysis: Analysis
    outlines: list[list[Floats]]  # each region's contours
    centres: Floats  # (regions, 2): a point inside each region, in fractions of the photo
    maps: Maps
    reasons: Reasons | None
    map_model: PhotoModel | None  # the model that drew the maps


def explain(
    photo: int, analysis: Analysis, model: PhotoModel | None, map_model: PhotoModel | None
) -> Explanation:
    """Explain a photo, with the reasons of `model` and the maps of `map_model`. Either may be None.

    Maps take longer to learn than sorting does, so `map_model` may be an earlier model.
    """
    parts = analysis.parts
    maps = map_model.maps(analysis, photo) if map_model else Maps.dark(parts)
    reasons = model.explain(photo, analysis.regions) if model else None
    outlines, centres = features.region_outlines(parts), features.region_centres(parts)
    return Explanation(photo, analysis, outlines, centres, maps, reasons, map_model)


def likeliest_maps(thumbnail: Pixels, maps: Maps, scores: Mapping[int, float]) -> dict[int, Pixels]:
    """Return the thumbnail with a class's map laid over it, for each of the few best-scoring classes."""
    size, classes = (thumbnail.shape[1], thumbnail.shape[0]), sorted(scores, key=lambda key: -scores[key])
    return {
        key: features.overlay(thumbnail, maps.draw(key, size))
        for key in [k for k in classes if k in maps][:_SHOWN]
    }
