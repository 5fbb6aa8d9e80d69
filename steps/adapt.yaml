# How steps/adapt.sh adapts. The features and the network are those of the model that it is given.
spec_augment:
  max_bins: 4
  time_masks: 0
adaptation:
  epochs: 20
  batch_size: 8
  chunk_s: 20
  lr: 1e-4
  average_last: 5
