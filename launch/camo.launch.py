"""Starts both nodes on one camera."""

from launch import LaunchDescription

from camo_bringup.ros.launching import DETECTOR, MAPPER, describe


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, [DETECTOR, MAPPER])
