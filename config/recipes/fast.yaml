architecture:
  encoder: facebook/dinov2-small
  size: 224
  layers: [6, 9, 12]
  tuned_blocks: 6
  width: 16
  second_look: 0.05
training:
  views_per_photo: 6
  pasted_share: 0.2
  empty_share: 0.12
  epochs: 2
  learning_rate: 0.002
  validation_share: 0.1
