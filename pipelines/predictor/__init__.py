"""What predicts a dataset's smallest width: `python -m pipelines.predictor`.

cases.py         the datasets to fit on, and those to test on
staircase.py     one dataset's smallest width, from few runs
measurements.py  runs.csv, which keeps the width and the verdict of each of those runs
fitting.py       the predictors that are compared, and their scores
"""
