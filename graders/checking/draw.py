"""One set of inputs with its truth, and the comparison of a value with that truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graders.checking.operands import Array, Shape

# Relative to the truth's largest entry. About twenty times what float32 costs on these
# well-conditioned inputs, and a fifth of a 0.1% error in a term that is a tenth of the whole.
RELATIVE_TOLERANCE = 2e-5
# Beside a truth smaller than this, a guarding epsilon could count as a mistake.
TELLING_SIZE = 0.1


@dataclass(frozen=True, eq=False)
class Draw:
    inputs: dict[str, Array]
    sizes: dict[str, int]
    shape: Shape  # of a right answer
    truth: Array
    tolerance: float  # absolute, for each entry
    terms: tuple[Array, ...] = ()  # the truth for each term of the objective
    # Where measuring every entry costs too much, the truth holds only the derivatives along these
    # rows, which an answer meets `order` times.
    directions: Array | None = None
    order: int = 1
    quality: float = 1.0  # below 1, a more telling draw is worth looking for

    @cached_property
    def args(self) -> tuple[Array | float, ...]:
        return tuple(value if value.ndim else float(value) for value in self.inputs.values())

    def project(self, value: Array) -> Array:
        """The part of a value, of the right shape, that the truth measures."""
        if self.directions is None:
            return value
        along = value.reshape(-1, self.directions.shape[1]) @ self.directions.T
        return self.directions @ along if self.order == 2 else along.reshape(self.truth.shape)

    def matches(self, value: Array) -> bool:
        if value.shape != self.shape or not np.isfinite(value).all():
            return False
        return bool(np.abs(self.project(value) - self.truth).max() <= self.tolerance)


class Unusable(Exception):
    """These inputs have no truth that can be trusted, so others must be drawn."""
