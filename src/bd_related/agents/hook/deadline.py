"""The hook ends in time, whatever it is doing."""

import os
import signal
import time
from collections.abc import Callable

USUAL_TIMEOUT = 10  # seconds that a harness gives a hook whose command does not say
DEADLINE_SECONDS = USUAL_TIMEOUT / 2
_GRACE_SECONDS = 1.0  # to say what was found by then
# Before the harness's timeout: when the user's model has to be done, and when the hook gives up.
_JUDGE_MARGIN, _HOOK_MARGIN = 3.0, 2.0
_STARTED = time.monotonic()
_cancels: list[Callable[[], None]] = []  # of the timers, where there is no alarm


class DeadlineError(BaseException):
    """No `Exception`, so that nothing swallows it on its way out, while every `finally` still ends its bd."""


def set_deadline(seconds: float = DEADLINE_SECONDS) -> None:
    """So long after the hook's start."""

    def give_up(*_: object) -> None:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        raise DeadlineError(f"gave up after {seconds:g} s")

    clear_deadline()
    left = max(_STARTED + seconds - time.monotonic(), 0.01)
    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, left, _GRACE_SECONDS)
    else:
        import threading

        timer = threading.Timer(left, os._exit, [0])
        timer.daemon = True
        timer.start()
        _cancels.append(timer.cancel)


def wait_for_judge(timeout: float) -> float:
    """Moves the deadline close to the harness's `timeout`. Returns the seconds that the user's model may take."""
    set_deadline(timeout - _HOOK_MARGIN)
    return _STARTED + timeout - _JUDGE_MARGIN - time.monotonic()


def clear_deadline() -> None:
    if hasattr(signal, "SIGALRM"):
        signal.setitimer(signal.ITIMER_REAL, 0)
    for cancel in _cancels:
        cancel()
