"""Starts camo_detector."""

from launch import LaunchDescription

from camo_bringup.ros.launching import DETECTOR, describe


def generate_launch_description() -> LaunchDescription:
    return describe(__file__, [DETECTOR])
