"""Missing cells → batches → Dask → cube.

Workers import this package too, so it imports nothing itself.
"""
