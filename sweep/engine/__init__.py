"""Compute the runs that a store lacks, in batches on a Dask cluster.

`running`, `searching`, `estimating`, `forecast` and `replaying` hold the public functions. The
first three give a `Workload` to the dispatcher (`dispatch`), which cuts it into batches (`backlog`)
for the workers (`batch`) of a cluster (`clusters`). Another kind of work needs only its own
`Workload` and `Batch`, as `grid_runs` and `grid_batch` are for the runs of a grid.

Workers import this package too, so it imports nothing itself.
"""
