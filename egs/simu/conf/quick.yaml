# Just enough to learn the synthetic voices in about a minute.
features:
  window_ms: 32
  num_bins: 40
model:
  normalization: power_mean
  subsampling: conv1d
  channels: 64
  num_blocks: 2
  width: 96
  num_heads: 2
  feed_forward: 128
  kernel_size: 15
  dropout: 0
  output: powerset
spec_augment:
  frequency_masks: 0
  time_masks: 0
training:
  epochs: 3
  batch_size: 8
  chunk_s: 20
  optimizer: muon
  schedule: linear
  lr: 4e-3
  warmup_steps: 30
  average_last: 2
adaptation:
  epochs: 2
  batch_size: 8
  chunk_s: 20
  schedule: linear
  lr: 5e-4
  average_last: 2
decoding:
  median: 3
