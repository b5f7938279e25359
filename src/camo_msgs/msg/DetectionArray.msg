std_msgs/Header header  # of the image
Detection[] detections  # most confident first
