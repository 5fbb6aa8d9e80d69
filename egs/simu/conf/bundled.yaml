# The network and training settings of the model that ships; see eend/bundled/MODEL_CARD.md.
features:
  sample_rate: 16000
  window_ms: 32
  num_bins: 80
model:
  num_speakers: 8  # the most in one training chunk; a recording may have any number
  normalization: level
  subsampling: residual
  channels: 128
  front_channels: 8
  residual_blocks: 2
  num_blocks: 2
  width: 128
  num_heads: 2
  key_stride: 2
  feed_forward: 256
  kernel_size: 15
  dropout: 0
  output: embedding
spec_augment:
  frequency_masks: 1
  max_bins: 8
  time_masks: 0
training:
  epochs: 57
  batch_size: 40
  chunk_s: 8
  optimizer: muon
  schedule: linear
  lr: 4e-3
  warmup_steps: 50
  weight_decay: 0.05
  average_last: 1
online:
  steps_per_epoch: 250
  rendering: power
  speeds: [0.88, 1.0, 1.13]
  max_bank_hours: 80
  num_rooms: 256
  plenty_s: 30
  one_speaker: 0.12
  no_speaker: 0.02
  similar_voice: 0.4
  one_channel: 0.55
  reverberation: 0.5
  telephone: 0.3
  music: 0.2
  background_speech: 0.12
  level_step: 0.1
adaptation:
  epochs: 10
  batch_size: 16
  chunk_s: 20
  lr: 5e-5
  average_last: 5
decoding:
  median: 3
  chunk_s: 12
  min_pause_s: 0.5
clustering:
  threshold: 0.35
