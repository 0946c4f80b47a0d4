"""The entry point. Start-up is most of a call's time, so the resident process is asked before anything is loaded."""

import gc
import os
import sys


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads costs more than they save here
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        sys.exit(_exit_code(sys.argv[1:]))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again on its way out
    except KeyboardInterrupt:
        sys.exit("Error: interrupted")


def _exit_code(arguments: list[str]) -> int:
    if arguments[:1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from bd_related.agents.hook.main import main as hook

        return hook(arguments[1:])
    from bd_related.resident.client import ENTRY, forward

    if arguments[:1] == [ENTRY]:
        from bd_related.cli.run import run_for_caller
        from bd_related.resident.server import Resident

        Resident(arguments[1:], run_for_caller).serve()
    if (code := forward(arguments)) is not None:
        return code
    gc.disable()  # collecting during imports is a tenth of a short call's time
    from bd_related.cli.run import run

    return run(arguments)


if __name__ == "__main__":
    main()
