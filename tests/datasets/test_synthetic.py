import numpy as np
import pytest

from sweep.core.model.gram import angles
from sweep.core.model.setting import Setting
from sweep.datasets import synthetic
from sweep.datasets.streams import Stream
from sweep.errors import InputError
from tests.datasets.loading import load, load_all

SPHERE = {"kind": "sphere", "samples": 12, "dim": 5}


def test_spheres_have_unit_rows_and_gaussians_unit_variance():
    assert np.linalg.norm(load(**SPHERE).x, axis=1) == pytest.approx(1)
    data = load(kind="gaussian", samples=400, dim=25)
    assert (data.x.std(), data.y.std()) == pytest.approx((1, 1), abs=0.1)


@pytest.mark.parametrize(
    ("keys", "digest"),
    [
        ({}, "b4b6e4bc9bae"),
        ({"kind": "gaussian", "preprocess": "standardize"}, "086e5fbec3f5"),
        ({"labels": "teacher"}, "668a6b71816c"),
        ({"labels": "eigenvector", "eigenvector": -1}, "d8dd025aa07f"),
        ({"angle": 0.01}, "f6f1c238d86a"),
    ],
)
def test_a_spec_gives_the_same_bits_everywhere(keys, digest):
    """A change here makes every existing store refuse its own spec."""
    assert load(**SPHERE | keys).content_hash.startswith(digest)


def test_data_never_share_numbers_with_a_network():
    networks = {np.random.default_rng([seed, w]).random() for seed in range(9) for w in range(9)}
    data = {stream.generator(seed).random() for seed in range(9) for stream in Stream}
    assert len(data) == 9 * len(Stream)
    assert networks.isdisjoint(data)


def test_one_declaration_gives_a_new_kind(monkeypatch):
    monkeypatch.setattr(synthetic, "KINDS", dict(synthetic.KINDS))

    @synthetic.kind
    def cube(rng, samples, dim):
        return rng.uniform(-1, 1, (samples, dim))

    x = load(**SPHERE | {"kind": "cube"}).x
    assert np.array_equal(x, Stream.INPUTS.generator(0).uniform(-1, 1, (12, 5)))


def test_lists_expand_into_nested_datasets():
    family = {data.name: data for data in load_all(kind="sphere", samples=[8, 4], dim=[3, 5])}
    assert list(family) == ["data-m4-d3", "data-m4-d5", "data-m8-d3", "data-m8-d5"]
    assert np.array_equal(family["data-m8-d5"].x[:4], family["data-m4-d5"].x)
    assert family["data-m8-d5"].content_hash == load(kind="sphere", samples=8, dim=5).content_hash
    assert load(kind="sphere", samples=[8], dim=5).name == "data-m8"


@pytest.mark.parametrize("angle", [1e-9, 0.01, 0.9])
def test_the_smallest_angle_is_the_chosen_one(angle):
    x = load(**SPHERE, angle=angle).x
    assert angles(x)[np.triu_indices(12, 1)].min() == pytest.approx(angle, rel=1e-6)
    assert np.linalg.norm(x, axis=1) == pytest.approx(1, rel=1e-14)


def test_an_angle_with_no_room_is_refused():
    with pytest.raises(InputError, match="could be placed"):
        load(kind="sphere", samples=12, dim=2, angle=1)


def test_teacher_labels_come_from_a_relu_network_on_the_same_inputs():
    data = load(**SPHERE, labels="teacher", teacher_width=3)
    weights = Stream.LABELS.generator(0).standard_normal((3, 6))
    assert data.y == pytest.approx(
        weights[:, 5] @ np.maximum(weights[:, :5] @ data.x.T, 0) / 3**0.5
    )
    assert np.array_equal(data.x, load(**SPHERE).x)


@pytest.mark.parametrize("biases", [True, False])
@pytest.mark.parametrize(("rank", "ascending"), [(1, 11), (3, 9), (12, 0), (-1, 0), (-2, 1)])
def test_eigenvector_labels_follow_the_networks_kernel(rank, ascending, biases):
    data = load(**SPHERE, labels="eigenvector", eigenvector=rank, network={"biases": biases})
    problem = data.problem(Setting(biases=biases))
    kernel = problem.limit_h + biases * (problem.limit_g + 1)
    value = np.linalg.eigvalsh(kernel)[ascending]
    assert kernel @ data.y == pytest.approx(value * data.y, abs=1e-5)
    assert np.mean(data.y**2) == pytest.approx(1)


def test_eigenvector_labels_ignore_lapacks_sign_and_rounding(monkeypatch):
    expected, eigh = load(**SPHERE, labels="eigenvector"), np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", lambda a: (eigh(a)[0], -eigh(a)[1] * (1 + 1e-14)))
    assert load(**SPHERE, labels="eigenvector").content_hash == expected.content_hash


@pytest.mark.parametrize("rank", [0, 13, -13])
def test_an_eigenvector_that_does_not_exist_is_refused(rank):
    with pytest.raises(InputError, match="counts from 1"):
        load(**SPHERE, labels="eigenvector", eigenvector=rank)
