# One connected region of a frame's mask, in that frame's pixels.
sensor_msgs/RegionOfInterest box
float32 center_x
float32 center_y
uint32 area
float32 confidence  # the region's mean probability

uint32 object_id    # the same in each frame that shows this object
uint32 frames_seen  # this frame included
bool confirmed      # seen often enough to be no flicker
