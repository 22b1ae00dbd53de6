"""Network, descent, screening, Gram matrices, verdict and certificate."""
