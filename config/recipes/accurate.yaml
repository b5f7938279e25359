architecture:
  encoder: facebook/dinov2-base
  size: 392
  layers: [9, 11, 12]
  tuned_blocks: 3
  width: 24
  second_look: 1.0
training:
  views_per_photo: 3
  pasted_share: 0.2
  empty_share: 0.12
  epochs: 2
  learning_rate: 0.002
  validation_share: 0.1
