import pytest

from tests.support.fuzzing import TARGETS, accepts


@pytest.mark.filterwarnings("ignore:::PIL.Image", "ignore:::PIL.TiffImagePlugin")
@pytest.mark.parametrize("target", TARGETS)
def test_a_damaged_file_is_read_or_refused_with_our_own_error(tmp_path, target):
    assert sum(accepts(target, tmp_path, seed) for seed in range(60)) > 0
