from sweep.spec import load_spec

GRID = {"width": [8], "eta": [0.1], "seeds": 1}


def load_all(network=None, **table):
    spec = {"grid": GRID, "network": network or {}, "datasets": {"data": table}}
    return load_spec(spec).load_datasets()


def load(**table):
    (data,) = load_all(**table)
    return data
