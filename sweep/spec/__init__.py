"""The study that a user asks for, validated."""

from sweep.spec.axes import canonical
from sweep.spec.load import builtin_spec, load_spec, template
from sweep.spec.schema import Spec

__all__ = ["Spec", "builtin_spec", "canonical", "load_spec", "template"]
