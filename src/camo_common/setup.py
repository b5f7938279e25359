"""For colcon. pip uses the pyproject.toml at the root."""

from setuptools import find_packages, setup

NAME = "camo_common"

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(),
    package_data={NAME: ["*.j2"]},
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
)
