"""The `revlite` command: sets up the process, then hands over to the command line."""

import gc
import io
import os
import sys
from typing import NoReturn


def command() -> NoReturn:
    # Our matrices are small, and BLAS threads would only compete with the sampler's. NumPy reads these as it loads.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    gc.set_threshold(50_000)  # loading modules and building a graph make many objects, and little garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")

    from revlite.shell.cli import main

    status = main(sys.argv[1:])
    gc.freeze()  # spares a last collection of everything
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os._exit(1)
    sys.exit(status)


if __name__ == "__main__":
    command()
