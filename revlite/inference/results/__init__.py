"""What samples say: estimates, convergence, acceptance rates and marginal likelihoods."""
