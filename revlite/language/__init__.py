"""The evaluator: scopes, assignment, calls, overloads, and the registry of built-ins."""
