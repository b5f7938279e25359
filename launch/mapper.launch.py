"""Starts brdf_mapper."""

from launch import LaunchDescription

from camo_bringup.ros.launching import MAPPER, describe


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, [MAPPER])
