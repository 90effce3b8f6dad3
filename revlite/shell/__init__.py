"""The ways in: the command line, the prompt, the Jupyter kernel and the Python API."""
