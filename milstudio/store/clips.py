"""A clip as a burst of sampled frames. Its most telling moment stands for it, as a photo would."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from milstudio import features
from milstudio.arrays import Pixels
from milstudio.features import SIGHTING_SIDE, WORDS, Analysis, FeatureSettings
from milstudio.media import THUMBNAIL_SIDE, Clip, read_clip, shrink
from milstudio.parallel import parallel_map
from milstudio.store.words import embed_picture

_SIGHTED = 5  # the most telling moments, which get a sighting. The others would have next to no say.
_USUAL = 3  # moments of a longer clip that those are set against, since the animal may stand in all of them


@dataclass(frozen=True, eq=False)
class SampledClip:
    """A video's sampled frames, called moments, ranked by how much each shows.

    The first in rank is the deciding moment, which stands for the clip.
    """

    clip: Clip
    thumbnails: list[Pixels]
    ranked: list[int]  # its moments, the deciding one first. No label or setting changes which that is.
    fixed: bool  # its camera stood still

    @classmethod
    def read(cls, path: Path) -> "SampledClip":
        clip = read_clip(path, SIGHTING_SIDE)
        thumbnails = [shrink(moment.pixels, THUMBNAIL_SIDE) for moment in clip.moments]
        margin = features.margin_of(thumbnails[0], FeatureSettings())
        return cls(clip, thumbnails, *features.rank_moments(thumbnails, margin))

    @property
    def second(self) -> float:
        """The time of the deciding moment within the clip, in seconds."""
        return self.clip.moments[self.ranked[0]].second

    @property
    def fingerprint(self) -> str:
        """A hash of the size and the first and last moments, which editing the metadata leaves alone."""
        ends = b"".join(self.thumbnails[place].tobytes() for place in (0, -1))
        return hashlib.sha256(repr(self.clip.size).encode() + ends).hexdigest()[:32]

    def picture(self, side: int, moment: int | None = None) -> Pixels:
        """Return a moment, by default the deciding one, shrunk to at most `side` pixels a side."""
        return shrink(self.clip.moments[self.ranked[0] if moment is None else moment].pixels, side)

    def analysis(self, settings: FeatureSettings, weights: Path | None) -> Analysis:
        """Analyse the deciding moment.

        If the camera stood still and the features have cells, the result has a sighting of what moved, pooled
        over the most telling moments.
        """
        kind, analysis = settings.feature_set, self._analyse(self.ranked[0], settings, weights)
        network = kind.network(weights)
        if not (self.fixed and network and analysis.regions.cells):
            return analysis
        telling, rest = self.ranked[:_SIGHTED], self.ranked[_SIGHTED:]
        usual = rest[len(rest) // 2 :][:_USUAL] if len(rest) >= 2 * _USUAL else telling
        frames = {telling[0]: features.Frame(self.thumbnails[telling[0]], analysis.regions.cells)}
        for moment in {*telling[1:], *usual} - {telling[0]}:
            cells = features.cells_of(self.picture(kind.side, moment), settings, network)
            frames[moment] = features.Frame(self.thumbnails[moment], cells)
        sightings = [
            features.sight(
                self.clip.moments[moment].pixels,
                frames[moment],
                [frames[other] for other in usual if other != moment],
                settings,
                network,
            )
            for moment in telling
        ]
        return analysis.with_sighting(features.pool_sightings(sightings)[0])

    def every_analysis(self, settings: FeatureSettings, weights: Path | None) -> list[Analysis]:
        """Analyse each moment by itself, on all cores. With a fixed camera, each has its own sighting."""
        kind, moments = settings.feature_set, range(len(self.thumbnails))
        network = kind.network(weights)
        analyses = list(parallel_map(lambda m: self._analyse(m, settings, weights), moments))
        if not (self.fixed and network):
            return analyses
        frames = [
            features.Frame(thumbnail, one.regions.cells)
            for thumbnail, one in zip(self.thumbnails, analyses, strict=True)
            if one.regions.cells
        ]

        def sighted(moment: int) -> Analysis:
            others = [frames[other] for other in features.clip_companions(len(frames), moment)]
            picture = self.clip.moments[moment].pixels
            return analyses[moment].with_sighting(
                features.sight(picture, frames[moment], others, settings, network)
            )

        return list(parallel_map(sighted, moments))

    def _analyse(self, moment: int, settings: FeatureSettings, weights: Path | None) -> Analysis:
        kind = settings.feature_set
        analysis = features.analyse(self.picture(kind.side, moment), settings, kind.network(weights))
        words = embed_picture(self.picture(WORDS.side, moment), settings, weights) if settings.words else None
        return analysis.with_embedding(words)
