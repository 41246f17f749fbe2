"""Find out at which moments of a video clip each class is there."""

from dataclasses import dataclass
from pathlib import Path

from milstudio.arrays import Floats
from milstudio.features import Analysis, FeatureSettings
from milstudio.models import PhotoModel
from milstudio.store import Frames, SampledClip


@dataclass(frozen=True, eq=False)
class Moments:
    """A clip's sampled frames, each analysed by itself. The cache holds only the one that stands for it."""

    settings: FeatureSettings
    seconds: list[float]
    analyses: list[Analysis]

    @classmethod
    def read(cls, path: Path, settings: FeatureSettings, weights: Path | None) -> "Moments":
        """Sample and analyse the clip at `path`. `weights` is the pretrained network's file."""
        clip = SampledClip.read(path)
        return cls(
            settings, [moment.second for moment in clip.clip.moments], clip.every_analysis(settings, weights)
        )

    def chances(self, model: PhotoModel) -> dict[int, Floats]:
        """Return, by class id, the probability of the class in each sampled frame, (frames,)."""
        batch = model.sorter.predict(Frames.of({at: one.regions for at, one in enumerate(self.analyses)}))
        return dict(zip(batch.class_ids, batch.probabilities.T, strict=True))
