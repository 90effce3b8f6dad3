"""Rate matrices, site mixtures and dnPhyloCTMC."""
