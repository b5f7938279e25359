"""What `colcon test` runs in each package but camo_bringup, which has the whole suite."""

import importlib
import pkgutil
from pathlib import Path


def test_each_module_loads_with_only_the_declared_packages():
    package = importlib.import_module(Path.cwd().name)
    names = [module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    needs_extras = {"model", "training", "evaluate", "metrics", "cuda", "tensorrt_gpu", "engine_builder", "cluster"}
    assert len([importlib.import_module(name) for name in names if not needs_extras & set(name.split("."))]) > 10
