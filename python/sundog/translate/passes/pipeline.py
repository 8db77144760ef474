"""The passes, in their order."""

from ..ir.statements import Kernel
from ..lowering.part import Lowered
from . import host_variables
from .dead_code import remove_dead_code
from .loop_forms import normalise_loops
from .piecewise import split_piecewise_subscripts
from .privatise import privatise
from .propagate import propagate
from .selectors import complete_selectors
from .small_arrays import scalarise_small_arrays


def simplify(lowered: Lowered) -> Kernel:
    body = host_variables.take_elements(lowered.body)
    body = host_variables.copy_assigned_scalars(body, lowered.unobserved, lowered.repeats)
    kernel = Kernel(body)
    for run in (
        propagate,
        remove_dead_code,
        scalarise_small_arrays,
        propagate,
        remove_dead_code,
        split_piecewise_subscripts,
        normalise_loops,
        complete_selectors,
        privatise,
        remove_dead_code,
        host_variables.take_sections,
    ):
        run(kernel)
    return kernel
