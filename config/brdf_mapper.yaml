# Every parameter of brdf_mapper, at its default. Copy what you change into a file for params_file.
/**/brdf_mapper:
  ros__parameters:
    # This project's method, or the paper's as printed
    method: "default"
    # Chebyshev coefficients of the paper's method
    coefficients: 7
    # Metres that the camera moves between kept frames
    frame_spacing: 2.0
    # Seconds between frames that end a pass
    pass_gap: 300.0
    # Camera's pitch without /tf_static or XMP; -90 is down
    mount_pitch: -90.0
    # Camera's degrees clockwise from the nose, likewise
    mount_yaw: 0.0
    # Camera's degrees about its axis, likewise
    mount_roll: 0.0
    # Degrees across the longer side, with no calibration
    field_of_view: 70.0
    # Standard deviations from the ground at which a region is found
    threshold: 3.5
    # Metres across a map cell; 0 is about two pixels
    cell_size: 0.0
    # Square metres of the smallest finding
    smallest_area: 0.2
    # Ground is clear where a thing of this many square metres would have been found
    clear_area: 2.0
    # Objects to plant in the samples, to check what clear promises
    audit: 0
    # Whether what the frame detector sees in several views is a finding too
    appearance: false
    # CPU threads for mapping; 0 is one a core
    threads: 0
    # Whether the node configures and activates itself
    autostart: true
    # raw reads image; compressed, image/compressed
    image_transport: "raw"
    # Seconds with no image until the camera counts as stale
    stale_after: 3.0
    # Where frames are stored; the map goes into its folder `map`
    survey_dir: "~/camo/survey"
    # The frame of the published map: metres east and north of its middle
    map_frame: "survey"
