"""An interpreter and REPL for Rev, the language of RevBayes."""

__version__ = "0.1.0"
