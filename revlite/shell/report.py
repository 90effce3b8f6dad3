"""An error as the user sees it: the cause, the place and the line."""

from revlite.errors import RevError, Span

MAX_WIDTH = 110
MAX_CALLERS = 5


def describe(error: RevError) -> str:
    if error.span is None:
        return f"Error: {error.message}"
    callers = list(dict.fromkeys(map(str, error.callers)))
    lines = [f"Error at {error.span}: {error.message}", *excerpt(error.span)]
    lines += [f"  called from {place}" for place in callers[:MAX_CALLERS]]
    if len(callers) > MAX_CALLERS:
        lines.append(f"  and {len(callers) - MAX_CALLERS} more")
    return "\n".join(lines)


def excerpt(span: Span) -> list[str]:
    """The line on which `span` starts, cut to a readable width, and a mark beneath the span."""
    start = span.column - 1
    line = span.source.text[span.start - start :].partition("\n")[0]
    first = max(0, start - MAX_WIDTH // 2) if len(line) > MAX_WIDTH else 0
    shown = "".join(letter if letter.isprintable() else " " for letter in line[first : first + MAX_WIDTH]).rstrip()
    width = max(1, min(span.end - span.start, len(shown) - (start - first)))
    gutter = str(span.line)
    return [f"  {gutter} | {shown}", f"  {' ' * len(gutter)} | {' ' * (start - first)}{'^' * width}"]
