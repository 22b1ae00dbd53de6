"""What the paper's results demand and promise, as numbers.

The paper is Jentzen and Kröger, "Convergence rates for gradient descent in the training of
overparameterized artificial neural networks with biases". Only `calculator` imports xarray.
"""
