"""Errors that a person can act on. Each message is one line that names the cause."""


class GradmarkError(Exception):
    """Shown without a traceback, in a terminal or a notebook."""

    def _render_traceback_(self) -> list[str]:
        return [f"{type(self).__name__}: {self}"]


class ExerciseError(GradmarkError):
    """The instructor's exercise is at fault, never the student's answer."""


class SandboxError(GradmarkError):
    """The submission could not be run to its end. It is not graded, which is not a zero."""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
