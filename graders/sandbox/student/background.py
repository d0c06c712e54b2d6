"""Threads and alarms that a cell leaves behind, which could strike during another's turn."""

import ctypes
import signal
import sys
import threading


class Background:
    def __init__(self) -> None:
        self._own_threads = set(threading.enumerate())

    def is_active(self) -> bool:
        return threading.active_count() > len(self._own_threads) or _alarm_is_set()

    def end(self) -> None:
        """Each thread exits at its next line of Python."""
        for thread in set(threading.enumerate()) - self._own_threads:
            identity = ctypes.c_ulong(thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(identity, ctypes.py_object(SystemExit))
        if _alarm_is_set():
            signal.alarm(0)


def _alarm_is_set() -> bool:
    return sys.platform != "win32" and signal.getitimer(signal.ITIMER_REAL)[0] > 0
