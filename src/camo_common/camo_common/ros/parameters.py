"""A node's parameters, declared and checked by its settings."""

from collections.abc import Callable
from dataclasses import Field, fields, replace
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from camo_common.errors import CamoError
from camo_common.settings import Settings

AnySettings = TypeVar("AnySettings", bound=Settings)


class Parameters(Generic[AnySettings]):
    def __init__(self, node: Node, kind: type[AnySettings], is_fixed: Callable[[str], bool]) -> None:
        """`is_fixed` says whether the parameter of some name cannot change now."""
        self._is_fixed = is_fixed
        try:
            values = {f.name: node.declare_parameter(f.name, f.default, _descriptor(f)).value for f in fields(kind)}
        except ParameterException as error:
            raise CamoError(str(error.args[0])) from error
        self.settings = kind.from_dict(values)
        node.add_on_set_parameters_callback(self._change)

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        current = vars(self.settings)
        changes = {parameter.name: parameter.value for parameter in parameters if parameter.name in current}
        try:
            settings = replace(self.settings, **changes)
            if fixed := [name for name in changes if changes[name] != current[name] and self._is_fixed(name)]:
                raise CamoError(f"{fixed[0]} is read on configuring: deactivate and clean up the node first")
        except CamoError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)


def _descriptor(declared: Field[Any]) -> ParameterDescriptor:
    # The settings check types. rclpy would refuse 60 where 60.0 is meant.
    descriptor = ParameterDescriptor(description=declared.metadata["description"], dynamic_typing=True)
    if choices := declared.metadata["choices"]:
        descriptor.additional_constraints = f"One of {', '.join(choices)}"
    if bounds := declared.metadata["bounds"]:
        low, high = bounds
        if isinstance(declared.default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return descriptor
