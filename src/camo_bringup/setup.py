"""For colcon. pip uses the pyproject.toml at the root."""

from pathlib import Path

from setuptools import find_packages, setup

NAME = "camo_bringup"

setup(
    name=NAME,
    version="0.2.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *(
            (f"share/{NAME}/{folder}", [str(path) for path in Path(folder).iterdir() if path.is_file()])
            for folder in ("launch", "config")
        ),
    ],
    entry_points={"console_scripts": ["camo = camo_bringup.cli:main"]},
)
