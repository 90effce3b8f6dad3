"""A figure as plain data, the builders that make one, and its two renderers: `terminal` and `canvas`."""
