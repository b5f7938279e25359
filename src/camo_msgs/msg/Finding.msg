# A patch of ground that reflects light unlike the rest of the site, or that the frame detector marks in several views.
float64 latitude              # degrees, WGS 84
float64 longitude
geometry_msgs/Point position  # metres east, north and up in the array's frame
float32 area                  # square metres
float32 score                 # its cells' mean distance from the ground model, in standard deviations; 0 if not judged
uint32 views                  # frames that measured it, or for appearance alone that marked it
float32 confidence            # from 0 to 1; it orders findings, and is no measured probability
string evidence               # reflectance, appearance or both
uint32 appearance_views       # frames in which the detector marked it
