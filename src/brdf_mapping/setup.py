"""For colcon. pip uses the pyproject.toml at the root."""

from setuptools import find_packages, setup

NAME = "brdf_mapping"

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={NAME: ["outputs/*.j2"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["brdf_mapper = brdf_mapping.ros.mapper_node:main"]},
)
