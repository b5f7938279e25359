<?xml version="1.0"?>
<package format="3">
  <name>camo_perception</name>
  <version>0.2.0</version>
  <description>Segments camouflaged objects in each camera frame with CODCEF</description>
  <maintainer email="maintainers@camo.example">The camo maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>camo_common</exec_depend>
  <exec_depend>camo_msgs</exec_depend>
  <exec_depend>python3-huggingface-hub-pip</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
