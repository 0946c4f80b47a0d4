"""The entry point. Start-up is most of a call's time, so the common calls go on their way before typer loads."""

import os
import sys


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads costs more than they save here
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from bd_related.agents.hook.main import main as hook

        sys.exit(hook(arguments[1:]))
    from bd_related.cli.run import run

    sys.exit(run(arguments))


if __name__ == "__main__":
    main()
