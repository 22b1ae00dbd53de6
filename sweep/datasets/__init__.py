"""Training data: generated, read from files or passed from Python.

Only the modules that read tables import pandas.
"""

from sweep.datasets.redrawn import Dataset, DegenerateDraw, Redrawn, Shared, problem_at
from sweep.datasets.training_data import TrainingData

__all__ = ["Dataset", "DegenerateDraw", "Redrawn", "Shared", "TrainingData", "problem_at"]
