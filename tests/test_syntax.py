"""The parser: grouping, line ends, limits and messages."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from revlite.errors import RevError, Source
from revlite.syntax import ast
from revlite.syntax.parser import Malformed, is_complete, parse, parse_past_errors


def statements(text):
    return list(parse(Source("test.Rev", text)))


def shape(syntax):
    """An expression with every bracket written out."""
    match syntax:
        case ast.Operation(operator=operator, operands=(operand,)):
            return f"({operator}{shape(operand)})"
        case ast.Operation(operator=operator, operands=(left, right)):
            return f"({shape(left)}{operator}{shape(right)})"
        case ast.Assignment():
            return f"({shape(syntax.target)} {syntax.operator} {shape(syntax.value)})"
        case ast.Call() | ast.MethodCall():
            receiver = f"{shape(syntax.receiver)}." if isinstance(syntax, ast.MethodCall) else ""
            return f"{receiver}{syntax.name}({','.join(map(shape, syntax.arguments))})"
        case ast.Argument():
            return (f"{syntax.label}=" if syntax.label else "") + shape(syntax.value)
    return syntax.span.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1:n - 1", "((1:n)-1)"),
        ("2 * 7 % 4", "(2*(7%4))"),
        ("-3^2^-1", "(-(3^(2^(-1))))"),
        ("-2:1", "((-2):1)"),
        ("!1 == 2 && a || b", "(((!(1==2))&a)|b)"),
        ("a == !b", "(a==(!b))"),
        ("x<--3", "(x <- (-3))"),
        ("x < -3", "(x<(-3))"),
        ("a <- b[1][2] := 4", "(a <- (b[1][2] := 4))"),
        ("1 + 1:9 |> f(2)", "(1+f((1:9),2))"),
        ("2 |> f(3, e=_)", "f(3,e=2)"),
        ("x |> _.a().b()", "x.a().b()"),
        ("f(a=1, echo.on=b == 2)", "f(a=1,echo.on=(b==2))"),
        ("\ufeffx <-\r\n  v(1, # one\r\n\r\n 2\r\n + 3)\r\n", "(x <- v(1,(2+3)))"),
    ],
)
def test_grouping(text, expected):
    assert [shape(statement) for statement in statements(text)] == [expected]


def test_else_may_open_a_line_inside_a_block():
    [block] = statements("{ if (a) b\n\n else c\n d }")
    assert [statement.span.text for statement in block.statements] == ["if (a) b\n\n else c", "d"]


def test_typed_formals():
    [function] = statements("function Real[][] f(const Real[] x=1, y)\n{ }")
    assert function.result == "Real[][]"
    assert [(formal.name, formal.type) for formal in function.formals] == [("x", "Real[]"), ("y", None)]


def test_literals():
    found = [literal.value for literal in statements(r'007; 3.; 1e3; "a\t\"\\"; "C:\data"; TAB; null; true')]
    assert list(map(repr, found)) == list(map(repr, [7, 3.0, 1000.0, 'a\t"\\', "C:\\data", "\t", None, True]))


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("x <- 1\nx <- 3 * / 4", "2:10", "Expected a value, but found '/'"),
        ("f(1\ny <- 2", "2:1", "'(' on line 1 is still open"),
        ("for (i in 1:3) {\n i", "1:16", "never closed"),
        ("if (a) b\nelse c", "2:1", "'else' must be on the line"),
        ("a\n}", "2:1", "closes nothing"),
        ("a < b < c", "1:7", "cannot be chained"),
        ("x <- \u201ca\u201d", "1:6", "left double quotation mark"),
        ("x <- 2 \u2013 1", "1:8", "en dash"),
        ("x <- 'a'", "1:6", "double quotes"),
        ('x <- "a\ny <- "b"', "1:6", "closing"),
        ("x.max <- 3", "1:1", "x_max"),
        ("x[1].size\n2", "1:10", "x.size()"),
        ("pnorm(1, lower.tail=FALSE)", "1:10", "lowerTail="),
        ("m[1, 2]", "1:4", "x[i][j]"),
        ("f <- function(x) x", "1:6", "function f(x)"),
        ("f(x) <- 2", "1:1", "needs a variable"),
        ("9223372036854775808", "1:1", "too large"),
        pytest.param('"\\' * 100_000, "1:1", "never closed", id="quotes"),
        pytest.param("9" * 100_000, "1:1", "too large", id="digits"),
        pytest.param("(" * 100_000, "1:202", "200 levels", id="brackets"),
        pytest.param("2^" * 100_000, "1:2001", "200 levels", id="powers"),
    ],
)
def test_messages(text, place, words):
    with pytest.raises(RevError) as caught:
        statements(text)
    assert str(caught.value.span) == f"test.Rev:{place}"
    assert words in caught.value.message


def test_reading_goes_on_past_errors():
    found = parse_past_errors(Source("", "a\nb * * 2\nc\nf(1\nd\nif (a) {\n 1 1\n}\ne"))
    assert ["!" if isinstance(each, Malformed) else each.span.text for each in found] == list("a!c!d!e")


@pytest.mark.parametrize(
    "text",
    [
        "for (i in 1:3) {\n a +* 1 #!\n b\n if (c) { d d } else { #!\n 3 <- e #!\n }\n}\nf",
        "function f(x,, y) { #!\n x $ y #!\n return x\n}",
        "for (i in 1:3 { #!\n x[i <- 2\n y #!\n}",
        "for i in 1:3 #!\n{\n a b #!\n}",
        "{\n if (a +* b) c #!\n else d\n if (a) b b #!\n else c\n}",
        "if (a) {\n b\n}\nelse if (c) { #!\n d d #!\n} else {\n e\n}",
        "{\n f(g(1)\n x ~ h(2) #!\n y ~ h(2)) #!\n}",
        "{\n f(a=1\n b=2, #!\n c=3\n d=4)\n x x #!\n}",
        'if (a == "b) { #!\n print("c")\n print(d") #!\n print("e")\n}',
        'x <- "one\ntwo"\n{\n y <- "one\ntwo"\n a a #!\n z <- "last #!\n}',
        "t <- '((a,b),c);' #!\nu <- \u201c(a;\u201d #!\nv <- {1, 2} #!\nw",
        "x <- a +* b + #!\n c *\n d\n{ y <- } #!\n} #!\nf <- function(x) { #!\n x x #!\n}",
        "{\r\n x[1].size #!\r\n if (a) b\r\n\r\n else\r\n else c #!\r\n d d #!\r\n}",
        "while (a) { #!\n b b #!\n if (c) { d } e #!\n f",
    ],
)
def test_each_mistake_gives_one_error_on_its_line(text):
    found = parse_past_errors(Source("", text))
    lines = sorted(error.span.line for each in found if isinstance(each, Malformed) for error in each.errors)
    assert lines == [number for number, line in enumerate(text.splitlines(), 1) if line.endswith("#!")]


@pytest.mark.parametrize("text", ["x <-", "f(1,\n", "if (a)", "function f(x)\n", "{ a\n", '"abc', "if (a) b else"])
def test_open_statements(text):
    assert not is_complete(text)


@pytest.mark.parametrize("text", ["", "# (", "x <- 1", "if (a) b", 'print("(")', "?for", "1 * * (", "x)"])
def test_finished_or_hopeless_statements(text):
    assert is_complete(text)


def test_long_flat_text():
    total, vector = statements("+".join("1" * 3000) + "\n[" + ",".join("1" * 3000) + "]")
    assert total.operands[1].span.start == 5998
    assert len(vector.elements) == 3000


PIECES = [*'()[]{},;.\n"#?_!^-=x1$ ', "<-", "++", "|>", "a.b", "f(", " if ", " else ", " for ", " in ", " function "]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_statements_or_placed_errors(text):
    for found in parse_past_errors(Source("", text)):
        for each in [found, *getattr(found, "errors", ())]:
            assert 0 <= each.span.start <= each.span.end <= len(text)
