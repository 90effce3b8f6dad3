"""What the conformance cases leave open: limits, errors, and how the graph behaves at scale."""

import pytest

from revlite.errors import RevError


def fails(rev, text, *words):
    with pytest.raises(RevError) as caught:
        rev(text)
    assert all(word in caught.value.message for word in words), caught.value.message
    return caught.value


def test_a_failed_statement_leaves_the_workspace_as_it_was(rev):
    rev("a <- 1; b := a * 2; x[1] <- 5; s ~ dnNormal(0, 1); s.setValue(3); function f() return 1")
    fails(rev, '{ a <- 10; b; x[2] <- 6; x[1] <- 0; new <- 1; s.clamp(9); function f() return 2; stop("no") }', "no")
    assert rev('a; b; x; exists("new"); s; f()').split() == ["1", "2", "[", "5", "]", "FALSE", "3", "1"]
    assert rev("s.redraw(); a <- 4; b") == "8\n"


def test_statements_of_a_sourced_file_before_its_error_are_kept(rev):
    (rev.folder / "part.Rev").write_text("kept <- 1\nlost <- missing\n")
    error = fails(rev, 'source("part.Rev")', "missing")
    assert (str(error.span), [str(span) for span in error.callers]) == ("part.Rev:2:9", ["test.Rev:1:1"])
    assert rev('exists("kept"); exists("lost")').split() == ["TRUE", "FALSE"]


def test_a_long_chain_of_nodes_follows_its_root(rev):
    assert rev("x[1] <- 0; for (i in 2:20000) x[i] := x[i - 1] + 1; x[1] <- 5; x[20000]") == "20004\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("function f(n) return f(n + 1); f(1)", "nested over 2000"),
        ("1:1e12", "at most 100,000,000"),
        ("x[1e12] <- 1", "An index is from 1"),
        ("4611686018427387904 * 2", "64 bits"),
        ("rate <- 1; print(ratte)", "Did you mean 'rate'"),
        ("x ~ dnNormall(0, 1)", "Did you mean 'dnNormal'"),
        ("x ~ dnCDBDP()", "not supported yet"),
        ("x <- T", "TRUE"),
        ('["a", "b"] == "a"', "Compare each element"),
        ("y ~ dnNormal([1, 2], 1)", "in a for loop"),
        ("tab[1] <- 3", "one of Rev's constants"),
        ("x ~ 3", "must be a distribution"),
        ('1 * "a"', "operator '*'"),
        ('if ("a") 1', "condition"),
        ("for (i in 3) i", "vector"),
        ("break", "inside a loop"),
        ("x ~ dnNormal(0, 1); x += 1", "cannot be changed in place"),
        ("x ~ dnDirichlet([1, 1]); x[1] <- 0.5", "one node"),
        ('x ~ dnPoisson(1); x.clamp("a")', "cannot take"),
        ("x ~ dnPoisson(1); x.clamp(1.5)", "cannot take"),
        ('s <- 2; x ~ dnExponential(s); s <- "a"', "does not suit"),
        ("s <- 2; x ~ dnExponential(s); s <- -1", "does not suit"),
        ("s <- 2; x ~ dnExponential(s); s ~ dnNormal(5, 0.1)", "does not suit"),
        ("s <- 5 - 3; x ~ dnExponential(s); s <- 3 - 5; x.redraw()", "does not suit"),
        ("p ~ dnBeta(1, 1); k ~ dnBernoulli(1 - p)", "Probability(...)"),
        ("x ~ dnNormal(0, -1)", "'sd'"),
        ("a ~ dnNormal(0, 1); b ~ dnNormal(a, 1); a ~ dnNormal(b, 1)", "itself"),
        ("x[1] <- 1; x[2] := sum(x)", "itself"),
        ("k ~ dnCategorical(simplex(1, 1)); k.setValue(1); x[1] <- 1; x[2] := x[k]; k.setValue(2); x[2]", "itself"),
        ('function Real f() return "a"; f()', "declared to return"),
        ('setOption("outputPrecison", "3")', "Did you mean"),
    ],
)
def test_bad_input_names_its_cause_and_place(rev, text, words):
    assert fails(rev, text, words).span is not None


def test_children_take_the_type_of_a_rebound_parent(rev):
    assert rev("n <- 3; d := n * 2; n <- 1.25; d; type(d)").split() == ["2.5", "RealPos"]


def test_an_untyped_function_has_the_type_of_all_its_returns(rev):
    rev("function f(x) { if (x > 0) return 1; return 0.5 }; x ~ dnNormal(0, 1); x.setValue(1); y := f(x)")
    assert rev("x.setValue(-1); y; type(y)").split() == ["0.5", "RealPos"]


def test_a_function_in_the_graph_changes_no_outer_variable(rev):
    rev("size <- 1; function f(x) { size <- size + x; return size }; x ~ dnNormal(0, 1); x.setValue(4); y := f(x)")
    assert rev("y; x.setValue(2); y; size").split() == ["5", "3", "1"]


def test_an_element_of_a_vector_of_variables_leaves_the_variable_alone(rev):
    assert rev("a <- 1; x := v(a, 2); x[1] <- 7; a; x[1]").split() == ["1", "7"]


def test_a_density_in_the_graph_follows_the_parameters(rev):
    rev("rate <- 1.0; x ~ dnExponential(rate); x.clamp(2); score := x.lnProbability() + 0")
    assert rev("score; rate <- 0.5; score").split() == ["-2", "-1.693147"]


def test_explain_gives_kind_formula_value_and_relatives(rev):
    text = rev("a ~ dnNormal(0, 1); a.setValue(2); b := 3 * a; c ~ dnNormal(b, 1); explain(b)")
    assert " ".join(text.split()) == "b is a deterministic Real. formula: b := 3 * a value: 6 parents: a children: c"


def test_a_changing_method_reaches_an_element_of_a_constant_vector(rev):
    assert rev("x <- [[3, 1], [2]]; x[1].sort(); x").strip() == "[ [ 1, 3 ], [ 2 ] ]"


def test_an_element_follows_a_named_index(rev):
    assert rev("x <- [10, 20]; k <- 1; y := x[k]; k <- 2; y") == "20\n"


def test_a_formula_in_a_loop_follows_new_types_and_new_functions(rev):
    assert (
        rev("for (x in [1, 2]) { for (turn in 1:2) { print(type(x + 1)); x <- -0.5 } }").split()
        == ["Natural", "Real"] * 2
    )
    rev("function f(x) return abs(x) + 1; f(-2); f(-2); function abs(Integer x) return 10")
    assert rev("f(-2)") == "11\n"
    fails(rev, "n <- 2; for (i in 1:70) n <- n * 2", "64 bits")


@pytest.mark.parametrize(
    "earlier",
    [
        "for (i in 1:3) { y[i] ~ dnNormal(mu, 1); y[i].clamp(i) }; old = model(mu); y <- 0",
        "y ~ dnNormal(mu, 1); y.clamp(1); old = model(mu); clear(y)",
        "procedure fit() { y ~ dnNormal(mu, 1); y.clamp(1); return model(mu) }; old = fit()",
        "y ~ dnNormal(mu, 1); moves = [mvSlide(y)]; for (y in 1:2) next",
        'for (i in 1:3) { y[i] ~ dnNormal(mu, 1); y[i].clamp(i); if (i == 3) stop("too late") }',
        "rate <- 2; rate ~ dnExponential(abs(mu)); rate <- 2",
    ],
)
def test_a_model_leaves_out_variables_that_have_lost_their_names(rev, earlier):
    rev("mu ~ dnNormal(0, 1); x ~ dnNormal(mu, 1); x.clamp(2)")
    failures = []  # a traceback keeps the nodes of a failed statement alive
    try:
        rev(earlier)
    except RevError as error:
        failures.append(error)
    assert len(failures) == ("stop" in earlier)
    assert rev("model(mu)") == "Model with 1 free and 1 clamped stochastic nodes\n"
    assert "children: x\n" in rev("explain(mu)")


def test_a_model_takes_in_the_variables_of_running_procedures(rev):
    rev("mu ~ dnNormal(0, 1); procedure inner() { x ~ dnNormal(mu, 1); return model(mu) }")
    rev("procedure outer() { y ~ dnNormal(mu, 1); y.clamp(1); return inner() }")
    assert rev("outer()") == "Model with 2 free and 1 clamped stochastic nodes\n"


def test_a_node_keeps_its_built_in_when_a_function_takes_the_name(rev):
    assert rev("x <- 2; y := abs(x); function abs(Integer a) 7; x <- -3; y; abs(x)") == "3\n7\n"
