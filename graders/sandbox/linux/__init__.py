"""Confinement by Landlock and seccomp, and the warm parent that forks student processes."""
