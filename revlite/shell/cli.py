"""The command line. It takes RevBayes's flags."""

import argparse
import re
import sys
from collections.abc import Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from revlite import __version__
from revlite.errors import Quit, RevError, Source, lacks_extra
from revlite.files import read_script
from revlite.shell.session import Session
from revlite.shell.sinks import StreamSink, TerminalSink

INTERRUPTED = 130
BANNER = f"revlite {__version__}. Type ?name for help, help() for an overview, and q() to leave."


def main(arguments: Sequence[str]) -> int:
    """Run the command, and return its exit status."""
    flags = _parser().parse_args(arguments)
    sink = (TerminalSink if sys.stderr.isatty() else StreamSink)(sys.stdout, sys.stderr)
    script = flags.script = flags.words.pop(0) if flags.words and not flags.expr else None
    session = Session(
        sink,
        seed=flags.seed,
        options=[*flags.setOption, *([("threads", flags.threads)] if flags.threads else [])],
        arguments=[_argument(word) for word in flags.words],
        echo=flags.echo,
        keep_going=flags.keep_going,
        traceback=flags.traceback,
    )
    try:
        if (script or flags.expr) and (flags.install_kernel or (flags.precompile and not flags.check)):
            raise RevError("That flag takes no script. To compile what a script needs, use --check --precompile.")
        if flags.install_kernel or flags.kernel:
            return _jupyter(session, flags.kernel)
        if flags.precompile and not flags.check:
            from revlite.shell.precompile import precompile

            precompile(session.sink)
            return 0
        sources = [Source(script, read_script(Path(script)))] if script else []
        sources += [Source("<expression>", text) for text in flags.expr]
        return 0 if _run(session, sources, flags) else 1
    except Quit:
        return 0
    except RevError as error:
        session.report(error)
        return 1
    except KeyboardInterrupt:
        sink.note("Interrupted.")
        return INTERRUPTED


def _run(session: Session, sources: list[Source], flags: argparse.Namespace) -> bool:
    if flags.check:
        from revlite.shell.checking.checker import check

        if not sources:
            raise RevError("--check needs a script.")
        return check(session, sources, compiles_all=flags.precompile)
    if flags.resume and not sources:
        raise RevError("--resume needs the script that was stopped.")
    if not sources and not flags.cluster:
        return _interpret(session, sources, flags)

    from revlite.shell.long_runs import equipped

    command = [flags.script or "", *flags.expr, *flags.words] if sources else []
    with equipped(session, command, flags.resume, flags.cluster) as outcome:
        outcome.has_ended = _interpret(session, sources, flags)
    return outcome.has_ended


def _interpret(session: Session, sources: list[Source], flags: argparse.Namespace) -> bool:
    if session.options:
        session.load()  # refuses a bad option before a prompt opens
    if sources and not flags.interactive:
        return all(session.run(source) or flags.keep_going for source in sources)
    if not sys.stdin.isatty():
        from revlite.shell.piped import run_piped

        worked = all(session.run(source) or flags.keep_going for source in sources)
        return (run_piped(session, cast(BufferedIOBase, sys.stdin.buffer)) and worked) or flags.keep_going

    from revlite.shell.prompt import run_prompt

    if not flags.quiet:
        session.sink.note(BANNER)
    run_prompt(session, sources)
    return True


def _jupyter(session: Session, connection_file: str | None) -> int:
    try:
        from revlite.shell import jupyter
    except ModuleNotFoundError:
        raise RevError(lacks_extra("The Jupyter kernel", "jupyter", "ipykernel")) from None
    if connection_file:
        jupyter.serve(connection_file)
    else:
        session.sink.note(f"Jupyter now offers the kernel 'Rev (revlite)'. It is registered in {jupyter.install()}.")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="revlite",
        usage="revlite [flags] [script.Rev [words ...]]",
        description="Runs a Rev script, or opens a prompt. Words after the script's name arrive in `args`.",
        allow_abbrev=False,
    )
    flag = parser.add_argument
    flag("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    flag("-v", "--version", action="version", version=f"revlite {__version__}")
    flag("-e", "--expr", action="append", default=[], metavar="REV", help="run this in place of a script; repeatable")
    flag("-s", "--seed", type=_seed, metavar="N", help="seed the random generator")
    flag("-o", "--setOption", type=_option, action="append", default=[], metavar="KEY=VALUE", help="set an option")
    flag("-i", "--interactive", action="store_true", help="stay at the prompt after the script")
    flag("-c", "--continue", action="store_true", dest="keep_going", help="go on after an error")
    flag("-p", "--echo", action="store_true", help="show each statement as it runs")
    flag("-q", "--quiet", action="store_true", help="show no banner")
    flag("--threads", metavar="N", help="use at most N cores (default: all)")
    flag("--resume", action="store_true", help="go on with a script from where it was stopped")
    flag("--cluster", metavar="ADDRESS", help="run analyses on the workers of this dask.distributed scheduler")
    flag("--check", action="store_true", help="report the script's faults and needs, without sampling or writing")
    flag("--precompile", action="store_true", help="compile the common kernels now; with --check, those of the script")
    flag("--install-kernel", action="store_true", help="register the Jupyter kernel for this user")
    flag("--kernel", help=argparse.SUPPRESS)  # how Jupyter starts it
    flag("--traceback", action="store_true", help="show Python's traceback for a fault in revlite itself")
    return parser


def _seed(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f"a seed is a whole number of up to 18 digits, not '{text}'")
    return int(text)


def _option(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, as in outputPrecision=10, not '{text}'")
    return key, value


def _argument(word: str) -> int | float | str:
    if re.fullmatch(r"[-+]?[0-9]{1,18}", word):
        return int(word)
    return float(word) if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", word) else word
