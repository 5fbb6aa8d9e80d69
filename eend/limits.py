"""Sizes past which input is refused. Each is well above real use."""

MAX_RECORDING_S = 100 * 3600.0
MAX_SPEAKERS_IN_RECORDING = 1000
MAX_MODEL_SPEAKERS = 16  # in one training chunk
MAX_PERMUTED_SPEAKERS = 6  # with an output for each speaker, the loss tries every permutation
MAX_SIMULATED_SPEAKERS = 64
MAX_SIMULATED_RECORDINGS = 2_000_000
SAMPLE_RATES = 4000, 48000  # of features; audio at other rates is resampled
MAX_JOBS = 10_000
MAX_SIMULATED_HOURS = 50_000
MAX_CLUSTERED_SPEAKERS = 100
