"""Openings that several examples share."""

COIN = "p ~ dnBeta(1, 1); k ~ dnBinomial(p, 10); k.clamp(7); "
CHAIN = COIN + 'chain = mcmc(model(p), [mnModel(filename="output/coin.log")]); '
