"""The built-ins for taxa, alignments and trees."""
