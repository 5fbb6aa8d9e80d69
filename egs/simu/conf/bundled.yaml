# The network and training settings of the model that ships; see eend/bundled/MODEL_CARD.md.
features:
  window_ms: 32
  num_bins: 64
model:
  normalization: power_mean
  subsampling: conv1d
  channels: 160
  width: 128
  num_heads: 2
  key_stride: 3
  feed_forward: 256
  kernel_size: 15
  dropout: 0
  output: affinity
spec_augment:
  frequency_masks: 0
  time_masks: 0
training:
  epochs: 23
  batch_size: 16
  chunk_s: 20
  optimizer: muon
  schedule: linear
  lr: 2e-3
  warmup_steps: 100
  weight_decay: 0.05
  auxiliary_blocks: 2
  average_last: 2
online:
  steps_per_epoch: 1000
  speeds: [0.85, 0.9, 0.95, 1.0, 1.05, 1.1, 1.16]
  codecs: [none, gsm]
  max_bank_hours: 250
  one_speaker: 0.1
  reverberation: 0.2
adaptation:
  epochs: 2
  batch_size: 8
  chunk_s: 70
  lr: 2e-5
  average_last: 2
decoding:
  median: 3
  chunk_s: 90
  memory_s: 10
