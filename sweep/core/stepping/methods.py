"""The methods of advancing a run, by their names in a spec."""

from collections.abc import Callable

from sweep.core.model.network import Network
from sweep.core.options import Method
from sweep.core.stepping.exact import ExactStepper
from sweep.core.stepping.leap import LeapStepper
from sweep.core.stepping.stepper import Stepper

STEPPERS: dict[Method, Callable[[Network], Stepper]] = {"exact": ExactStepper, "leap": LeapStepper}
