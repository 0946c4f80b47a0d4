"""The hook ends in time, whatever it is doing."""

import os
import signal

DEADLINE_SECONDS = 5.0  # half of the timeout that `setup` gives the harness
_GRACE_SECONDS = 1.0  # to say what was found by then


class DeadlineError(BaseException):
    """No `Exception`, so that nothing swallows it on its way out, while every `finally` still ends its bd."""


def set_deadline() -> None:
    def give_up(*_: object) -> None:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        raise DeadlineError(f"gave up after {DEADLINE_SECONDS:g} s")

    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, DEADLINE_SECONDS, _GRACE_SECONDS)
    else:
        import threading

        timer = threading.Timer(DEADLINE_SECONDS, os._exit, [0])
        timer.daemon = True
        timer.start()


def clear_deadline() -> None:
    if hasattr(signal, "SIGALRM"):
        signal.setitimer(signal.ITIMER_REAL, 0)
