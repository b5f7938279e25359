# Builds against ROS 2 from PyPI wheels, whose prefix is the Python environment.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND ${Python3_EXECUTABLE} -c "import ament_package; print(ament_package.__path__[0], end='')"
  OUTPUT_VARIABLE ament_package_dir
  COMMAND_ERROR_IS_FATAL ANY
)
get_filename_component(ros_prefix "${ament_package_dir}/../../../.." ABSOLUTE)
list(PREPEND CMAKE_PREFIX_PATH ${ros_prefix})
set(ENV{AMENT_PREFIX_PATH} ${ros_prefix})

# The wheels' targets name include folders that exist only where the wheels were built.
function(drop_foreign_includes)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(includes ${target} INTERFACE_INCLUDE_DIRECTORIES)
    if(includes)
      list(FILTER includes EXCLUDE REGEX "^/opt/python/")
      set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${includes})
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL drop_foreign_includes)
