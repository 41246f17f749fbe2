"""A weighted mean of several graph kernels, which differ in scaling, width and the graph's reach."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from milstudio.arrays import Floats
from milstudio.errors import InputError
from milstudio.kernels.gaussian import bag_kernels
from milstudio.kernels.packed import Packed
from milstudio.learners.checks import LARGEST_SETTING, check_choice, check_number, check_optional_number
from milstudio.learners.hsr.graphs import normalised_weights
from milstudio.learners.space import SCALES, Space

KERNEL_SETTINGS = ("scale", "sharpness", "gamma", "epsilon")

#: A learner's `kernels`: each has a "weight" and any of `KERNEL_SETTINGS`.
Kernels = Sequence[Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class Term:
    """One graph kernel of a mixture: its share of the mean, its scaling, its width and its graph's reach."""

    weight: float
    space: Space
    gamma: float
    epsilon: float


@dataclass(frozen=True, eq=False)
class Mixture:
    """A weighted mean of graph kernels.

    The packed bags that it works on are unscaled, and have a column of instance weights for each term.
    """

    terms: tuple[Term, ...]

    @classmethod
    def of(cls, kernels: Kernels, space: Space) -> "Mixture":
        """Build the mixture from `completed` kernels, and a space with a view for each of their `scales`."""
        views, total = dict(zip(scales(kernels), space.views, strict=True)), sum(k["weight"] for k in kernels)

        def term(kernel: Mapping[str, Any]) -> Term:
            view = views[kernel["scale"]]
            gamma = min(float(kernel["gamma"] or kernel["sharpness"] / view.spread), LARGEST_SETTING)
            return Term(kernel["weight"] / total, view, gamma, kernel["epsilon"])

        return cls(tuple(map(term, kernels)))

    @property
    def heaviest(self) -> Term:
        return max(self.terms, key=lambda term: term.weight)

    def embed(self, bags: Packed, omega: Callable[[Floats, float], Floats]) -> Packed:
        """Weight the instances so that each term's kernel of a bag with itself is the term's weight."""
        weights = np.empty((len(bags.weights), len(self.terms)), bags.instances.dtype)
        for space, columns in self._by_space():
            scaled, terms = space.rescale(bags), [self.terms[column] for column in columns]
            omegas = {
                epsilon: np.concatenate([omega(rows, epsilon) for rows in scaled.split(scaled.instances)])
                for epsilon in {term.epsilon for term in terms}
            }
            table = np.column_stack([omegas[term.epsilon] for term in terms])
            weights[:, columns] = normalised_weights(scaled, table, [term.gamma for term in terms])
        weights *= np.sqrt([term.weight for term in self.terms])
        return replace(bags, weights=weights)

    def kernel(self, a: Packed, b: Packed) -> Floats:
        """Compute the mixture's kernel between embedded bags. Returns (len(a), len(b))."""
        return np.sum([stack[0] for _, stack in self._stacks(a, b, summed=True)], axis=0)

    def grams(self, bags: Packed) -> Iterator[tuple[int, Floats]]:
        """Yield the index of each term, and that term's own kernel matrix with 1 on the diagonal."""
        for columns, stack in self._stacks(bags, bags, summed=False):
            for column, gram in zip(columns, stack, strict=True):
                yield column, gram / self.terms[column].weight

    def _stacks(self, a: Packed, b: Packed, summed: bool) -> Iterator[tuple[list[int], Floats]]:
        for space, columns in self._by_space():
            left = space.rescale(replace(a, weights=a.weights[:, columns]))
            right = left if b is a else space.rescale(replace(b, weights=b.weights[:, columns]))
            yield columns, bag_kernels(left, right, [self.terms[column].gamma for column in columns], summed)

    def _by_space(self) -> Iterator[tuple[Space, list[int]]]:
        for space in dict.fromkeys(term.space for term in self.terms):
            yield space, [column for column, term in enumerate(self.terms) if term.space is space]


def scales(kernels: Kernels) -> list[str | None]:
    """Return the distinct "scale" settings of the kernels, in order of first use."""
    return list(dict.fromkeys(kernel["scale"] for kernel in kernels))


def completed(kernels: Any, settings: Mapping[str, Any]) -> Kernels:
    """Check a learner's `kernels`, and give each the learner's own `settings` where it has none."""
    if not (isinstance(kernels, list | tuple) and kernels and all(isinstance(k, Mapping) for k in kernels)):
        raise InputError(f"kernels must be a list of dicts of settings, not {kernels!r}")
    usual = {"weight": 1.0} | {name: settings[name] for name in KERNEL_SETTINGS}
    whole = [usual | ({"gamma": None} if "sharpness" in kernel else {}) | dict(kernel) for kernel in kernels]
    for kernel in whole:
        if unknown := [name for name in kernel if name not in usual]:
            raise InputError(f"kernels may set {', '.join(usual)}, but not {unknown[0]!r}")
        check_number("a kernel's weight", kernel["weight"])
        check_choice("scale", kernel["scale"], ("auto", *SCALES))
        check_number("sharpness", kernel["sharpness"])
        check_optional_number("gamma", kernel["gamma"])
        check_number("epsilon", kernel["epsilon"], zero=True)
    return whole
