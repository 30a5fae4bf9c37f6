"""Any bytes give a result or a `BadInput`."""

import pytest
from geo.geo_damage import SAMPLES, damaged, outcome
from geo.geo_samples import saved
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    assert outcome(saved(tmp_path, name, SAMPLES[name])) == "read"
    outcomes = {outcome(saved(tmp_path, name, damaged(SAMPLES[name], seed))) for seed in range(60)}
    assert "refused" in outcomes


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=20)
@given(tail=st.binary(max_size=200), kept=st.integers(0, 20))
def test_noise_after_the_start_of_a_file_is_refused(tmp_path_factory, name, tail, kept):
    path = saved(tmp_path_factory.getbasetemp(), name, SAMPLES[name][:kept] + b"\0" + tail)
    assert outcome(path) == "refused"
