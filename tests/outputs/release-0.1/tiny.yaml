features: {num_bins: 8}
model: {subsampling: conv1d, channels: 4, num_blocks: 1, width: 8, num_heads: 2, feed_forward: 8, kernel_size: 4}
training: {epochs: 1, batch_size: 2, chunk_s: 2, lr: 0.3, warmup_steps: 10, precision: fp32, average_last: 1}
online: {steps_per_epoch: 1}
