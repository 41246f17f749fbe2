from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from milstudio.models.objects import Census, draw_sample, open_plots, totals
from milstudio.project import WHOLE_PHOTO, Object, Sample, Source, State, edits


def survey(true_counts, found_counts, size=(500, 500)):
    """A project in which everything is checked, and what a model had found before."""
    rng, state = np.random.default_rng(0), State()
    state.apply(edits.add_class(state, "gull"))

    def things(count, **more):
        return tuple(Object(1, *rng.random(2).tolist(), **more) for _ in range(count))

    state.objects = {key: things(count) for key, count in enumerate(true_counts, 1)}
    state.checked = dict.fromkeys(state.objects, (WHOLE_PHOTO,))
    return state, {
        k: Census(size, found=things(n, source=Source.FOUND)) for k, n in enumerate(found_counts, 1)
    }


@pytest.mark.parametrize("skill", [0.9, 0.4, 0.0])
def test_the_total_is_unbiased_and_its_interval_holds_however_poor_the_model(skill):
    rng = np.random.default_rng(1)
    true = rng.negative_binomial(2, 0.25, 120)
    state, censuses = survey(true, rng.binomial(true, skill) + rng.poisson(0.3, 120))
    samples = (draw_sample(State(), censuses, 30, 30, rng) for _ in range(200))
    results = [totals(replace(state, sample=sample))[1] for sample in samples]
    assert np.mean([one.estimate for one in results]) == pytest.approx(true.sum(), rel=0.05)
    assert np.mean([one.low <= true.sum() <= one.high for one in results]) >= 0.93
    assert np.median([one.high - one.low for one in results]) < true.sum() * (1.1 - skill)


def test_each_plot_is_drawn_with_its_stated_chance():
    _, censuses = survey([], [0, 0, 1, 4, 9, 400])
    rng = np.random.default_rng(0)
    drawn = Counter(plot for _ in range(1500) for plot in draw_sample(State(), censuses, 30, 3, rng).drawn)
    assert len(drawn) == 6
    assert [count / 1500 for count in drawn.values()] == pytest.approx(
        [plot.chance for plot in drawn], abs=0.04
    )


def test_large_photos_are_drawn_by_squares_and_a_whole_census_is_exact():
    state, censuses = survey([40, 25], [31, 30], size=(2560, 1000))
    sample = draw_sample(State(checked={1: (WHOLE_PHOTO,)}), censuses, 50, 30, np.random.default_rng(0))
    assert (len(sample.known), len(sample.drawn), sample.plots) == (3, 3, 3)
    assert totals(replace(state, sample=sample))[1].rounded == (65, 65, 65)
    assert Sample.from_json(sample.to_json()) == sample


def test_there_is_no_total_until_the_whole_sample_is_corrected():
    state, censuses = survey([3] * 40, [2] * 40)
    state.sample = draw_sample(State(), censuses, 30, 10, np.random.default_rng(0))
    del state.checked[state.sample.drawn[4].photo]
    assert (totals(state), open_plots(state)) == ({}, [state.sample.drawn[4]])
