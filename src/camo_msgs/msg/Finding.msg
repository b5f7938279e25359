# A patch of ground that reflects light unlike its surroundings, or that the frame detector marks in several views.
float64 latitude              # degrees, WGS 84
float64 longitude
geometry_msgs/Point position  # metres east, north and up in the array's frame
float32 area                  # square metres
float32 score                 # standard deviations by which it lacks the ground's hot spot; 0 if not judged
uint32 views                  # frames that measured it, or for appearance alone that marked it
float32 confidence            # from 0 to 1; it orders findings, and is no measured probability
string evidence               # reflectance, appearance or both
uint32 appearance_views       # frames in which the detector marked it
float32 error_m               # its true place is within this many metres, nine times in ten
string form                   # compact; or extended or high, as roads, water and roofs are
uint32[] passes               # whose reflectance shows it
uint32[] absent_in            # passes that show plain ground there
