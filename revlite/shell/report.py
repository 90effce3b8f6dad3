"""An error as the user sees it: the cause, the place and the line."""

from revlite.errors import RevError, Span

MAX_WIDTH = 110
MAX_CALLERS = 5


def describe(error: RevError) -> str:
    if error.span is None:
        return f"Error: {error.message}"
    return "\n".join([f"Error at {error.span}: {error.message}", *excerpt(error.span), *callers(error)])


def callers(error: RevError) -> list[str]:
    """The lines that say which calls led to the error."""
    places = list(dict.fromkeys(map(str, error.callers)))
    more = [f"  and {len(places) - MAX_CALLERS} more"] if len(places) > MAX_CALLERS else []
    return [f"  called from {place}" for place in places[:MAX_CALLERS]] + more


def excerpt(span: Span) -> list[str]:
    """The line on which `span` starts, cut to a readable width, and a mark beneath the span."""
    start = span.column - 1
    line = span.source.text[span.start - start :].partition("\n")[0]
    first = max(0, start - MAX_WIDTH // 2) if len(line) > MAX_WIDTH else 0
    shown = "".join(letter if letter.isprintable() else " " for letter in line[first : first + MAX_WIDTH]).rstrip()
    width = max(1, min(span.end - span.start, len(shown) - (start - first)))
    gutter = str(span.line)
    return [f"  {gutter} | {shown}", f"  {' ' * len(gutter)} | {' ' * (start - first)}{'^' * width}"]
