"""The commands that need ROS."""
