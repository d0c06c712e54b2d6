"""Grade a typed derivation line by line, by evaluating what it says on random inputs."""

from graders.diagnosis.derivation.grading import assess_derivation

__all__ = ["assess_derivation"]
