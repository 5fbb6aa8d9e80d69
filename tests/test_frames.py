from hypothesis import given
from hypothesis import strategies as st

from eend.config import FeatureConfig
from eend.frames import Clock, num_output_frames

clocks = st.builds(Clock, st.sampled_from([8000, 11025, 16000]), st.integers(40, 400))


def test_the_papers_grid():
    config = FeatureConfig()
    assert (config.window_samples, config.fft_size, config.clock.shift_samples) == (200, 256, 80)
    assert (config.clock.output_frame_s, config.clock.chunk_frames(50)) == (0.1, 5000)


@given(clocks, st.integers(0, 10**9))
def test_frames_and_outputs_just_cover_the_samples(clock, samples):
    frames = clock.frames_in(samples)
    assert (frames - 1) * clock.shift_samples < samples <= frames * clock.shift_samples
    assert (num_output_frames(frames) - 1) * 10 < frames <= num_output_frames(frames) * 10


@given(clocks, st.integers(0, 10**9))
def test_a_time_maps_to_the_first_output_whose_middle_is_not_before_it(clock, sample):
    middle = (10 * clock.to_output_frames(sample / clock.sample_rate) + 5) * clock.shift_samples
    assert middle - 10 * clock.shift_samples < sample <= middle
