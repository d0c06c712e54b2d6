"""Why a formula has no value."""

from collections.abc import Callable

from graders.errors import GradmarkError


class NotationError(GradmarkError):
    """The formula cannot be read or evaluated. `column` counts from 0, where it is known."""

    def __init__(self, message: str, column: int | None = None) -> None:
        super().__init__(message)
        self.column = column


class ShapeError(NotationError):
    """The formula was understood, and its shapes do not fit."""

    # Prints the part at fault. Most such errors come from guesses, and are never shown.
    place: Callable[[], str] | None = None

    def __str__(self) -> str:
        return f"in {self.place()}, {self.args[0]}" if self.place else str(self.args[0])


class UnknownSymbol(NotationError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is not defined")
        self.name = name
