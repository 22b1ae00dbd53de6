"""Training data: generated, read from files or passed from Python.

Only the modules that read tables import pandas.
"""

from sweep.datasets.dataset import Dataset

__all__ = ["Dataset"]
