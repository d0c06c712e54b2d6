"""Whether this Linux has what confinement needs."""

import functools

# libseccomp's name for a kernel that can ask another process about a system call.
_SECCOMP_WITH_NOTIFICATIONS = 5


@functools.cache
def missing_support() -> str | None:
    import py_landlock

    try:
        py_landlock.get_abi_version()
    except py_landlock.LandlockError:
        return "the kernel offers no Landlock (it needs Linux 5.13 or newer, with Landlock on)"
    try:
        import pyseccomp
    except (RuntimeError, OSError):
        return "libseccomp is not installed (on Debian and Ubuntu: apt install libseccomp2)"
    if pyseccomp.get_api() < _SECCOMP_WITH_NOTIFICATIONS:
        return "seccomp cannot supervise system calls (it needs libseccomp 2.5 or newer)"
    return None
