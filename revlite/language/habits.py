"""What to say to someone who writes a name from R or Python."""

LEAVING = " To leave, write q()."
VARIABLES = {
    **dict.fromkeys(("T", "True"), " Rev writes TRUE."),
    **dict.fromkeys(("F", "False"), " Rev writes FALSE."),
    **dict.fromkeys(("NA", "None"), " Rev writes NULL."),
    **dict.fromkeys(("exit", "quit"), LEAVING),
}
FUNCTIONS = {
    "sd": " Rev writes stdev(x).",
    "cat": " Rev writes print(...).",
    "factorial": " Rev writes gamma(n + 1).",
    "log10": " Rev writes log(x, base=10).",
    "ceiling": " Rev writes ceil(x).",
    "exit": LEAVING,
    "rm": " Rev writes clear(x).",
    **dict.fromkeys(("paste", "paste0", "sprintf"), ' Rev joins text with +, as in "run_" + i.'),
    **dict.fromkeys(("sort", "unique", "size"), " It is a method of vectors, called with a dot, as in x.sort()."),
}
