std_msgs/Header header
Finding[] findings  # most confident first
