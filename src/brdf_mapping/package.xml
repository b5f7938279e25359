<?xml version="1.0"?>
<package format="3">
  <name>brdf_mapping</name>
  <version>0.2.0</version>
  <description>Maps the reflectance of ground that was flown under several suns</description>
  <maintainer email="maintainers@camo.example">The camo maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>camo_common</exec_depend>
  <exec_depend>camo_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pyproj</exec_depend>
  <exec_depend>python3-rasterio</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-sklearn</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
