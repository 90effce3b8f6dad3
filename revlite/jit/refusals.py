"""Says in a few lines why Numba cannot compile a user's function."""

import linecache
import re
from collections.abc import Sequence

from revlite.errors import RevError
from revlite.jit.kinds import Kernel

PLACE = re.compile(r'File "(.+?)", line (\d+)|Raised from (.+?) \((\d+)\)')
CAUSE = re.compile(r"Failed in nopython mode pipeline.*\n\s*(.+)")
COLOUR = re.compile(r"\x1b\[\d+m")
ADVICE = "Compiled code may use numbers, NumPy arrays, loops, `math`, revlite.extend and other such functions."


def refusal(error: Exception, functions: Sequence[Kernel]) -> RevError | None:
    """The error for Numba's own, unless all the `functions` that it was compiling are revlite's."""
    own = [each.__code__ for each in functions if not str(each.__module__).startswith("revlite.")]
    if not own or not type(error).__module__.startswith("numba."):
        return None
    report = COLOUR.sub("", str(error))
    cause = [report.strip().partition("\n")[0], *CAUSE.findall(report)][-1].partition(" Raised from")[0]
    # Numba names the innermost place first, and may shorten a file's name.
    places = (
        (code, int(line or other_line))
        for file, line, other_file, other_line in PLACE.findall(report)
        for code in own
        if code.co_filename.endswith((file or other_file).lstrip("./\\"))
        and int(line or other_line) in (number for *_, number in code.co_lines())
    )
    code, line = next(places, (own[0], own[0].co_firstlineno))
    shown = linecache.getline(code.co_filename, line).strip()
    heading = f"Numba cannot compile '{code.co_name}' ({code.co_filename}, line {line}): {cause}"
    return RevError("\n".join(filter(None, [heading, shown and f"    {shown}", ADVICE])))
