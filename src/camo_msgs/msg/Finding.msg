# A patch of ground that reflects light unlike the rest of the site.
float64 latitude              # degrees, WGS 84
float64 longitude
geometry_msgs/Point position  # metres east, north and up in the array's frame
float32 area                  # square metres
float32 score                 # its cells' mean distance from the ground model, in standard deviations
uint32 views                  # frames that saw it
