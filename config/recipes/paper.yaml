# The network and the schedule of Huang et al., Sensors 21(16):5455, 2021. It wants a GPU.
architecture:
  encoder: microsoft/resnet-50
  size: 352
  width: 72
  edges: false
training:
  views_per_photo: 5  # with 11 passes, the paper's 55 epochs
  epochs: 11
  pasted_share: 0
  empty_share: 0
  batch: 32
  learning_rate: 0.0001
  backbone_rate: 1
  weight_decay: 0  # which makes AdamW the paper's Adam
  validation_share: 0.1
