std_msgs/Header header
bool recording  # a pass is open
bool mapping    # a map is being made
uint32 passes   # in the survey, the open one included
uint32 frames   # in all passes
uint32 mapped_passes  # in the map last published
uint32 mapped_frames
string problem  # why frames are not kept, or why the last map failed; empty if all is well
