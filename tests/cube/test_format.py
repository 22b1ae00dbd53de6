"""Format 1, written here by Zarr from literals alone. Every later release must open and grow it.

Never edit the literals: a change that needs it is a new format.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import zarr
from zarr.codecs import Crc32cCodec, ZstdCodec

from sweep.cube import open_cube, read_options, read_problem
from sweep.cube.variables import VARIABLES
from tests.cube.studies import complete, study

CELL = "dataset width eta seed"
ARRAYS = {
    (CELL, "uint8"): "verdict",
    (CELL, "int8"): "stop_reason",
    (CELL, "bool"): "rerun",
    (CELL, "str"): "error",
    (CELL, "float64"): """steps first_violation rate_low rate_high rate_proved tail_rate
        loss_initial loss_final lambda_min_g_initial lambda_min_h_initial distance_g_initial
        distance_h_initial lambda_min_g_final lambda_min_h_final distance_g_final distance_h_final
        drift_g_final drift_h_final flipped_share_final weight_movement_final bias_movement_final
        sliding_pairs""",
    (f"{CELL} step", "float64"): "loss loss_kernel",
    (f"{CELL} probe", "float64"): """lambda_min_g_probe lambda_min_h_probe drift_g_probe
        drift_h_probe flipped_share_probe weight_movement_probe bias_movement_probe""",
    ("dataset width seed epsilon", "float32"): " ".join(f"event_a{n}" for n in range(1, 7)),
    ("dataset width seed epsilon", "bool"): "events_known",
    ("dataset sample feature", "float64"): "x",
    ("dataset sample", "float64"): "y",
    ("dataset", "str"): "dataset content_hash preprocessing",
    ("dataset", "int64"): "samples dim",
    ("dataset", "bool"): "pairwise_independent",
    ("dataset", "float64"): """lambda_min_g lambda_min_h norm_min norm_max input_norm label_norm
        decay stability_limit capital_lambda log10_capital_lambda capital_lambda_rate""",
    ("dataset eta", "float64"): "eta_absolute rate_infinite_width",
    ("dataset epsilon result", "float64"): "eta_max log10_eta_max log10_width_min",
    ("dataset epsilon result", "str"): "binding",
    ("dataset epsilon result", "bool"): "applies",
    **{(dim, "int64"): dim for dim in ("width", "seed", "step", "probe")},
    **{(dim, "float64"): dim for dim in ("eta", "epsilon")},
    ("result", "str"): "result",
}
FILLS = {"str": "", "bool": False, "int8": 0, "uint8": 0, "int64": -1}
FILLS |= {"float32": np.nan, "float64": np.nan}
VALUES = {
    "dataset": ["tiny"],
    "width": [8],
    "eta": [0.1],
    "seed": [0, 1, 7],
    "epsilon": [0.1],
    "step": [0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20],
    "probe": [0, 1, 10],
    "result": ["theorem_4_3", "corollary_4_4", "corollary_4_6", "corollary_4_8"],
    "x": [[1.0, 0.0], [0.0, 1.0]],
    "y": [1.0, -1.0],
    "verdict": [1, 2, 0],
    "stop_reason": [1, 3, 0],
    "rate_high": [1.5, 0.5, np.nan],
    "loss": [[0.25], [0.75], [np.nan]],
}
HASH = "f99d224507363726fe644da0ed9337779d4ba18d1e7a9a2b37fc7d303c2d4782"
STUDY = {
    "datasets": {"tiny": {"hash": HASH, "samples": 2, "dim": 2, "preprocessing": "none"}},
    "width": [8],
    "eta": [0.1],
    "seed": [[0, 1], [7, 7]],
    "epsilon": [0.1],
    "plans": [{"rates": [1.0], "max_steps": 20, "stop_early": True, "probes_per_decade": 1}],
    "setting": {"biases": True, "output_weights": "normal", "hidden_scale": 1, "output_scale": 1},
    "eta_unit": "absolute",
    "adaptive": True,
}


def write_format_1(path, without=""):
    attributes = {"title": "sweep cube", "format_version": 1, "coordinates": "adaptive"}
    texts = {"study": json.dumps(STUDY), "spec": "{}", "versions": '{"numpy": "2.0.0"}'}
    group = zarr.create_group(path, attributes=attributes | texts)
    group.create_array("adaptive", shape=(), dtype=bool, fill_value=True)
    for (dims, dtype), names in ARRAYS.items():
        shape = [len(VALUES.get(dim, VALUES["y"])) for dim in dims.split()]
        moved = dims.startswith(CELL)  # The runs are in generation 3, and the rest in 0.
        for name in set(names.split()) - {without}:
            array = group.create_array(
                name,
                shape=shape,
                chunks=[
                    2 if dim == "seed" else n for dim, n in zip(dims.split(), shape, strict=True)
                ],
                dtype=dtype,
                fill_value=FILLS[dtype],
                dimension_names=dims.split(),
                chunk_key_encoding={"name": "v2" if moved else "default", "separator": "."},
                compressors=[ZstdCodec(level=1), *[Crc32cCodec()] * (1 + moved)],
                config={"write_empty_chunks": True},
            )
            array[...] = np.broadcast_to(VALUES.get(name, FILLS[dtype]), shape)
    zarr.consolidate_metadata(path)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("added_later", ["", "sliding_pairs"])
def test_format_1_opens_and_grows(store, added_later):
    write_format_1(store, without=added_later)
    cube = open_cube(store).load()
    for name, values in VALUES.items():
        assert cube[name].equals(cube[name].copy(data=np.broadcast_to(values, cube[name].shape)))
    assert cube.adaptive
    assert cube.sliding_pairs.isnull().all()
    assert read_options(cube).max_steps == 20
    assert read_problem(cube, "tiny").lambda_min_h == pytest.approx(0.5)

    data = {"tiny": {"x": VALUES["x"], "y": VALUES["y"]}}
    writer = complete(store, study({"max_steps": 20}, datasets=data, width=[4, 8], seeds=[0, 1, 7]))
    assert writer.missing.runs[0, 1, 0].tolist() == [False, False, True]
    grown = writer.cube()
    assert grown.loss.sel(width=8, eta=0.1, seed=[0, 1], step=20).values.tolist() == [[0.25, 0.75]]
    assert json.loads(grown.attrs["versions"])["numpy"] == f"2.0.0, {np.__version__}"
    for (dims, dtype), names in ARRAYS.items():
        for name in names.split():
            assert grown[name].dims == tuple(dims.split())
            assert grown[name].dtype == {"str": object, "uint8": "int8"}.get(dtype, dtype)


def test_the_manual_names_every_variable():
    manual = (Path(__file__).parents[2] / "docs" / "cube.md").read_text(encoding="utf-8")
    assert [name for name in VARIABLES if f"`{name}`" not in manual] == []
