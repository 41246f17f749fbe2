"""Why a photo got its scores."""

from dataclasses import dataclass, field

from milstudio.arrays import Floats


@dataclass(frozen=True)
class Evidence:
    photo: int
    class_id: int
    coefficient: float


@dataclass(frozen=True, eq=False)
class Reasons:
    """A photo's class probabilities, and what that very computation rested on."""

    scores: dict[int, float]
    held_out: bool  # it is an example, and was scored without itself and its burst
    alone: bool  # it is an example that cannot be held out, since its class has no other
    evidence: tuple[Evidence, ...] = ()  # of a sparse learner: the examples that rebuild it, largest first
    residuals: dict[int, float] = field(default_factory=dict)  # by class
    graph: Floats | None = None  # (regions, regions)
    together: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by class: the deciding regions
    by_name: bool = False  # its likeliest class is known by name only
