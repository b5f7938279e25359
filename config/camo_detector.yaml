# Every parameter of camo_detector, at its default. Copy what you change into a file for params_file.
/**/camo_detector:
  ros__parameters:
    # The shipped model to run
    preset: "balanced"
    # A folder that `camo train` wrote, to run in place of a preset
    model: ""
    # A folder with the encoder's model.safetensors, in place of Hugging Face
    encoder_dir: ""
    # auto is TensorRT wherever it works, else the CPU
    backend: "auto"
    # auto is FP16 on a GPU, and bf16 on a CPU that has it
    precision: "auto"
    # CPU threads for the model; 0 is one a core
    threads: 0
    # Probability from which a pixel is object; 0 is the model's own
    threshold: 0.0
    # Pixels across the smallest object to look for; a smaller one means more tiles
    smallest_object: 120
    # Frames in which an object is seen before it is confirmed
    confirm_frames: 3
    # Where to save the frame and mask of each confirmed detection; empty saves none
    trap_dir: ""
    # Megabytes past which the oldest of them are deleted
    trap_budget_mb: 1000.0
    # Seconds until an object still in view is saved again
    trap_interval: 10.0
    # Whether the node configures and activates itself
    autostart: true
    # raw reads image; compressed, image/compressed
    image_transport: "raw"
    # Seconds with no image until the camera counts as stale
    stale_after: 3.0
