"""Rev text to a syntax tree."""
