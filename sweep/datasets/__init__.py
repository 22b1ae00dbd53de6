"""Training data: generated, read from files or passed from Python.

Only the modules that read tables import pandas.
"""

from sweep.datasets.training_data import TrainingData

__all__ = ["TrainingData"]
