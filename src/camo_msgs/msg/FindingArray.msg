std_msgs/Header header
Finding[] findings  # highest score first
