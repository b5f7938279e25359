<?xml version="1.0"?>
<package format="3">
  <name>camo_bringup</name>
  <version>0.2.0</version>
  <description>The camo command, its demo, and the launch files and settings of both nodes</description>
  <maintainer email="maintainers@camo.example">The camo maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>brdf_mapping</exec_depend>
  <exec_depend>camo_common</exec_depend>
  <exec_depend>camo_msgs</exec_depend>
  <exec_depend>camo_perception</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
