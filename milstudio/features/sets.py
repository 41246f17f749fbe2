"""The table of feature sets, and the settings that choose one. It imports nothing slow."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from milstudio import features
from milstudio.errors import InputError
from milstudio.features.backbones.table import FINE_PATCHES, PATCHES, WORDS, Backbone
from milstudio.features.backbones.weights import Weights

Margin = tuple[int, int, int, int]  # the percentages that are ignored: top, bottom, left, right

NO_MARGIN: Margin = (0, 0, 0, 0)
MAP_SIDE = 256  # the long side of the picture that is segmented
MOST_REGIONS = 32
MOST_MARGIN = 45
_CLASSIC_WIDTH = 191
_STRIPS_VERSION = 1  # raise it when `find_strips` changes: caches are then rebuilt


@dataclass(frozen=True)
class Presets:
    """The constants that suit a feature set. One choice serves all photo sets."""

    context: tuple[float, ...]  # shares of a squared distance: the whole photo's, then each further view's
    sorting: Mapping[str, Mapping[str, Any]]  # for each learner, its settings as a scorer of Combined
    published: Mapping[str, Mapping[str, Any]]  # the same, for each learner as published
    saliency_gamma: float  # of the ConMIL that draws maps, or that sorts by tuples
    #: How far a mark speaks for similar regions. It is low where a missed region looks like any background,
    #: and would light that up.
    mark_trust: float
    near_copy: float  # the squared distance of whole photos within which a slightly shifted copy stays


@dataclass(frozen=True)
class FeatureSet:
    """One way to describe photos by numbers, deep, detail or classic, with the constants that go with it."""

    name: str
    title: str  # in the window's settings
    version: int  # raise it when the regions or features change: caches are then rebuilt
    backbone: Backbone[features.Dinov2] | None
    presets: Presets
    disk: int  # the bytes that one photo takes in the cache
    describe: Callable[[features.Request], features.Description]
    patches: int = 0  # about how many patches the backbone cuts a photo into
    cells: int = 0  # how many groups of patches there are, among which WitnessMIL finds the deciding part
    finer: FeatureSet | None = None  # a set for smaller objects, which the window may try and offer

    @property
    def width(self) -> int:
        """The number of features that describe one region."""
        return self.backbone.width if self.backbone else _CLASSIC_WIDTH

    @property
    def side(self) -> int:
        """The long side, in pixels, at which a photo is read for this feature set."""
        return self.backbone.side if self.backbone else MAP_SIDE

    @property
    def weights(self) -> Weights | None:
        return self.backbone.weights if self.backbone else None

    def network(self, folder: Path | None = None) -> features.Dinov2 | None:
        """Return the shared network as `Backbone.load` does, or None for a set that has no network."""
        return self.backbone.load(folder) if self.backbone else None


_NETWORK_PRESETS = Presets(
    context=(0.8, 0.2),
    sorting={
        "hsr": {"gamma": 0.2, "sparsity": 0.007, "neighbours": 48, "expected_slope": 14.0},
        "conmil": {"gamma": 4.0, "expected_slope": 3.0},
    },
    published={
        "hsr": {"gamma": 0.5, "sparsity": 0.005, "weighting": "row", "expected_slope": 10.0},
        "conmil": {"gamma": 4.0, "expected_slope": 3.0},
    },
    saliency_gamma=2.0,
    mark_trust=1.0,
    near_copy=0.12,
)
_DETAIL: FeatureSet = FeatureSet(
    name="detail",
    title="Detail: for small objects, four times slower",
    version=2,
    backbone=FINE_PATCHES,
    presets=replace(_NETWORK_PRESETS, context=(0.53, 0.2, 0.27)),  # the second look may have missed
    disk=143_000,
    describe=lambda request: features.describe_deep(request, _DETAIL.patches, _DETAIL.cells, look=256),
    patches=1024,
    cells=96,
)
_DEEP: FeatureSet = replace(
    _DETAIL,
    name="deep",
    title="Deep: best with few labels",
    version=3,
    backbone=PATCHES,
    presets=_NETWORK_PRESETS,
    disk=122_000,
    describe=lambda request: features.describe_deep(request, _DEEP.patches, _DEEP.cells),
    patches=256,
    cells=64,
    finer=_DETAIL,
)
_CLASSIC = FeatureSet(
    name="classic",
    title="Classic: colour and texture, faster",
    version=1,
    backbone=None,
    presets=Presets(
        context=(0.2,),
        sorting={
            "hsr": {"gamma": 2.5, "sparsity": 0.005, "expected_slope": 7.0},
            "conmil": {"gamma": 12.0, "expected_slope": 2.5},
        },
        published={
            "hsr": {"gamma": 2.0, "sparsity": 0.005, "weighting": "row", "expected_slope": 7.0},
            "conmil": {"gamma": 10.0, "expected_slope": 2.5},
        },
        saliency_gamma=4.0,
        mark_trust=0.05,
        near_copy=0.015,
    ),
    disk=49_000,
    describe=lambda request: features.describe_classic(request),
)
FEATURE_SETS = {row.name: row for row in (_DEEP, _DETAIL, _CLASSIC)}
DEFAULT_FEATURES = _DEEP
OFFLINE_FEATURES = _CLASSIC  # for when the weights cannot be had


@dataclass(frozen=True)
class FeatureSettings:
    """How photos are analysed: the feature set, the number of regions, the margin, and words or none."""

    kind: str = DEFAULT_FEATURES.name  # a key of `FEATURE_SETS`
    regions: int = 12
    margin: Margin | None = None  # None ignores each photo's printed strips
    words: bool = False  # photos also get an embedding, by which names and searches find them

    def __post_init__(self) -> None:
        if self.kind not in FEATURE_SETS:
            raise InputError(f"features must be one of {tuple(FEATURE_SETS)}, not {self.kind!r}")
        if not isinstance(self.regions, int) or not 1 <= self.regions <= MOST_REGIONS:
            raise InputError(f"a photo can have 1 to {MOST_REGIONS} regions, not {self.regions!r}")
        if self.margin is not None and not (
            len(self.margin) == 4 and all(isinstance(m, int) and 0 <= m <= MOST_MARGIN for m in self.margin)
        ):
            raise InputError(
                f"a margin is four percentages from 0 to {MOST_MARGIN}: top, bottom, left, right"
            )
        if not isinstance(self.words, bool) or (self.words and not self.feature_set.weights):
            raise InputError(f"words go with deep or detail features, and not with {self.kind} ones")

    @property
    def feature_set(self) -> FeatureSet:
        return FEATURE_SETS[self.kind]

    @property
    def networks(self) -> list[Weights]:
        """The weights of every network that analysing a photo needs."""
        return [found for found in (self.feature_set.weights, self.words and WORDS.weights) if found]

    @property
    def without_words(self) -> FeatureSettings:
        return replace(self, words=False)

    @property
    def uncut(self) -> FeatureSettings:
        """These settings with no margin and no printed strip ignored."""
        return replace(self, margin=NO_MARGIN)

    def with_kind(self, kind: str) -> FeatureSettings:
        """Return these settings with another feature set. Words stay on only if that set can have them."""
        plain = replace(self, kind=kind, words=False)
        return replace(plain, words=self.words and plain.feature_set.weights is not None)

    @property
    def key(self) -> str:
        """The name under which features with these settings are cached. `words` is no part of it."""
        return f"{self.kind}{self.feature_set.version}-{self.regions}-{self.margin_key}"

    @property
    def margin_key(self) -> str:
        """The part of a cache key that says what is ignored: the margin, or the strip finder's version."""
        return ".".join(map(str, self.margin)) if self.margin else f"strips{_STRIPS_VERSION}"
