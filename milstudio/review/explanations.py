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
    photo: int
    analysis: Analysis
    outlines: list[list[Floats]]
    centres: Floats
    maps: Maps
    reasons: Reasons | None
    map_model: PhotoModel | None  # that drew the maps


def explain(
    photo: int, analysis: Analysis, model: PhotoModel | None, map_model: PhotoModel | None
) -> Explanation:
    """Maps take longer to learn than sorting does, so they may be those of an earlier model."""
    parts = analysis.parts
    maps = map_model.maps(analysis, photo) if map_model else Maps.dark(parts)
    reasons = model.explain(photo, analysis.regions) if model else None
    outlines, centres = features.region_outlines(parts), features.region_centres(parts)
    return Explanation(photo, analysis, outlines, centres, maps, reasons, map_model)


def likeliest_maps(thumbnail: Pixels, maps: Maps, scores: Mapping[int, float]) -> dict[int, Pixels]:
    """The thumbnail under the map of each of the classes that score best."""
    size, classes = (thumbnail.shape[1], thumbnail.shape[0]), sorted(scores, key=lambda key: -scores[key])
    return {
        key: features.overlay(thumbnail, maps.draw(key, size))
        for key in [k for k in classes if k in maps][:_SHOWN]
    }
