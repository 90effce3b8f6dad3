"""Tree priors: their log densities as kernels, and draws from them.

A density is that of a labelled tree without orientation, over its free ages.
"""
