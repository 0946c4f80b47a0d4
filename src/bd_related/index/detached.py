"""The background writer's entry point. It gives up its priority before it imports anything heavy."""

import os
import sys


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(15)
    from bd_related.index.writer import write_in_background
    from bd_related.sources.source import reopen_source

    *source, model = sys.argv[1:]
    if os.path.exists(source[-1]):
        write_in_background(reopen_source(source), model or None)


if __name__ == "__main__":
    main()
