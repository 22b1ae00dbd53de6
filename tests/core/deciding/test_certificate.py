"""The certificate is sound, needs each of its terms, and is sharp."""

import itertools

import numpy as np
import pytest

import sweep
from sweep.core.deciding import certificate
from sweep.core.deciding.certificate import certify, contraction
from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.envelope import prove
from sweep.core.deciding.pinning import pin
from sweep.core.deciding.reach import reach, rough_reach
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.core.model.network import build_network, present_kernel
from sweep.core.model.pairs import within_reach
from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.core.model.start import draw_start, start_from
from sweep.core.options import RunOptions
from sweep.core.stepping.movement import empty_move
from tests.core.paper import sphere
from tests.core.stepping.steps import dense_step


def random_descent(rng):
    """A small run, caught somewhere between its start and deep in its tail."""
    samples, dim = rng.integers(1, 7), rng.integers(2, 6)
    x, y = sphere(samples, dim, rng.integers(2**32))
    problem = make_problem(
        x * rng.uniform(0.5, 2, (samples, 1)), y, Setting(biases=rng.random() < 0.7)
    )
    start = draw_start(problem, int(2 ** rng.uniform(1, 8)), rng.integers(2**32))
    descent = Descent(problem, start, rng.uniform(0.05, 1) * problem.stability_limit)
    descent.fall(10 ** -rng.uniform(0, 9) * descent.history.initial, until=3000)
    return descent


def continued(network, steps):
    """Dense descent: its losses over the present one, the pairs that flip, and how far Z goes."""
    opening, flipped = network.preactivations.copy(), np.zeros(network.preactivations.shape, bool)
    squares, travel = [network.residual @ network.residual], np.zeros(opening.shape)
    while len(squares) <= steps and 1e-100 < squares[-1] < 1e100:
        dense_step(network, move := empty_move(network))
        flipped |= (network.preactivations >= 0) != (opening >= 0)
        travel += abs(move.shift)
        squares.append(network.residual @ network.residual)
    return np.array(squares) / squares[0], flipped, travel


def breaks(found, losses):
    bound = found.overshoot * (1 - found.shrink) ** np.arange(len(losses))
    return (losses > bound * (1 + 1e-12)).any()


def test_thousands_of_proofs_hold_at_their_very_edge():
    rng, proofs, with_uncertain_pairs = np.random.default_rng(0), 0, 0
    while proofs < 2000:
        descent = random_descent(rng)
        network, history = descent.network, descent.history
        if history.diverged or history.loss == 0:
            continue
        found = certify(network, 1e-6, overshoot=rng.random() < 0.7)
        if found is None:
            continue
        rate = prove(descent, 1e-6 / history.rho, last=True)
        uncertain = within_reach(network, found.reach)
        losses, flipped, travel = continued(network, 100)
        assert (travel <= np.outer(abs(network.output), found.reach)).all()
        assert not breaks(found, losses)
        assert not (flipped & ~uncertain).any()
        if rate > 0:
            envelope = (1 - rate * history.rho) ** (history.steps + np.arange(len(losses)))
            assert (losses * history.loss <= envelope * history.initial * (1 + 1e-11)).all()
        proofs += 1
        with_uncertain_pairs += flipped.any()
    assert with_uncertain_pairs > 300


def claimed_shrink(network, marked, cap):
    """The largest α that the claim of docs/certificate.md allows, over the grid of κ and ν."""
    low, lost, chatter, _ = pin(network, marked)
    h, kappa, nu = network.time_step, certificate._KAPPA, certificate._NU
    delta = np.sqrt(np.linalg.norm(lost)) + np.sqrt(chatter.max()) / 2  # (5)
    gamma = 1 - h * (1 + nu) * (1 + 1 / kappa) * delta**2 / 2  # (6)
    kappa, nu, gamma = (values[gamma > 0, None, None] for values in (kappa, nu, gamma))
    d = h * np.diag(chatter) / gamma
    descent = 2 * h * low - (1 + nu) * (1 + kappa) * h**2 * low @ low
    return np.linalg.eigvalsh(descent - (0.5 - cap) * d - cap**2 * d**2 / nu)[:, 0].max()  # (9)


def test_no_proof_claims_more_than_the_derivation(monkeypatch):
    """Descent is seldom its worst case, so it would let a missing term or hypothesis pass."""
    pinned = []

    def spy(network, marked):
        pinned.append(marked)
        return pin(network, marked)

    monkeypatch.setattr(certificate, "pin", spy)
    rng, proofs = np.random.default_rng(1), 0
    while proofs < 500:
        descent = random_descent(rng)
        network = descent.network
        if descent.history.diverged or descent.history.loss == 0:
            continue
        if found := certify(network, 1e-6, overshoot=True):
            assert found.shrink <= claimed_shrink(network, pinned[-1], certificate.CAP)
            assert not (within_reach(network, found.reach) & ~pinned[-1]).any()
            proofs += 1


def test_the_reach_covers_the_worst_activations_and_is_near_them():
    """(10) of docs/certificate.md, against the largest ‖Kᵢ ∘ s‖ in the norm of A⁻¹ over all s."""
    for seed in range(40):
        problem = make_problem(*sphere(1 + seed % 8, 2 + seed % 5, seed))
        network = build_network(problem, draw_start(problem, 300, seed), 0.01)
        decay = 2 * network.time_step * present_kernel(network)
        shrink = np.linalg.eigvalsh(decay)[0]
        masks = np.array(list(itertools.product([0, 1], repeat=problem.samples)))
        rows = masks[:, None] * problem.products
        worst = np.sqrt(np.einsum("sij,jl,sil->si", rows, np.linalg.inv(decay), rows).max(axis=0))
        needed = 2 * network.time_step * np.linalg.norm(network.residual) * worst / np.sqrt(shrink)
        found = reach(network, decay, shrink)
        assert (needed <= found).all() and (found < 2.5 * needed).all()
        assert (found < rough_reach(network, shrink)).all()


def test_the_delta_term_is_needed(monkeypatch):
    """Θ_low leaves out the uncertain neurons, which can push the kernel past stability."""
    clustered = np.column_stack([np.full(8, 3.0), np.eye(8)])
    problem = make_problem(clustered, np.zeros(8), Setting(biases=False))
    # Eight neurons are active on one sample each. Eight are active on all, but barely on one.
    hidden = np.column_stack(
        [np.repeat([-3.0, 3.0], 8), np.vstack([18 * np.eye(8), -8.9 * np.eye(8)])]
    )
    network = build_network(problem, start_from(problem, hidden, np.repeat([1, 0.7], 8)), 0.04)
    kernel = pin(network, np.abs(network.preactivations) < 1)
    network.residual[:] = -1
    losses, flipped, _ = continued(network, 1)
    assert not flipped.any()
    found = contraction(network, kernel, cap=0.0)
    assert found is None or not breaks(found, losses)

    monkeypatch.setattr(certificate, "spill", lambda kernel: 0.0)
    assert breaks(contraction(network, kernel, cap=0.0), losses)


def test_the_chatter_term_is_needed():
    """A pair pulled through its kink by another sample undoes some of the descent."""
    problem = make_problem([[1.0, 0.0], [0.6, 0.8]], [0.0, 0.0], Setting(biases=False))
    # Two steady neurons carry one sample each; the third is about to turn on for the first.
    hidden = np.array([[5.0, -9.0], [-5.0, 9.0], [-1e-12, 5.0]])
    network = build_network(problem, start_from(problem, hidden, np.array([1, 1, 1.5])), 0.001)
    kernel = pin(network, np.abs(network.preactivations) < 1e-6)
    network.residual[:] = [1.0, -0.15]
    losses, flipped, _ = continued(network, 1)
    assert flipped.sum() == 1
    assert not breaks(contraction(network, kernel, cap=0.0), losses)

    without = kernel._replace(chatter=0 * kernel.chatter)
    assert breaks(contraction(network, without, cap=0.0), losses)


@pytest.mark.parametrize("cap", [0.0, 0.2, certificate.CAP])
def test_the_potential_pays_for_every_crossing(cap):
    """Inequality (7) of docs/certificate.md, in units in which b·ℓ = 1."""
    before, after = np.meshgrid(*[np.linspace(-2, 2, 1601)] * 2)
    crossing = np.where((before >= 0) != (after >= 0), abs(after), 0)
    potential = np.minimum(abs(after), cap) - np.minimum(abs(before), cap)
    excess = 2 * crossing - 2 * (after - before) ** 2 - potential
    assert excess.max() <= 0.5 - cap + 1e-12
    assert excess.max() == pytest.approx(0.5 - cap, abs=0.01)


def test_the_pinned_kernel_is_its_definition():
    problem = make_problem(*sphere(9, 3))
    network = build_network(problem, draw_start(problem, 200, 0), 0.1)
    marked = np.random.default_rng(0).random((200, 9)) < np.linspace(0, 1, 200)[:, None]
    low, lost, chatter = np.ones((9, 9)), np.zeros((9, 9)), np.zeros(9)
    units = problem.inputs / np.linalg.norm(problem.inputs, axis=1, keepdims=True)
    squared_volumes = [np.linalg.det(units[pinned] @ units[pinned].T) for pinned in marked]
    for weight, values, pinned in zip(network.output, network.preactivations, marked, strict=True):
        span = np.linalg.pinv(problem.inputs[pinned]) @ problem.inputs[pinned]
        sloped = weight * np.where(pinned, 0.5, values >= 0)[:, None] * problem.inputs
        low += sloped @ (np.eye(4) - span) @ sloped.T
        lost += sloped @ span @ sloped.T
        chatter += weight**2 * pinned * (np.abs(problem.products) @ pinned)
    *kernels, volumes = pin(network, marked)
    for found, expected in zip(kernels, (low, lost, chatter), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-12)
    np.testing.assert_allclose(volumes**2, squared_volumes, atol=1e-12)


@pytest.mark.parametrize(("width", "share"), [(128, 0.6), (256, 1.0), (1024, 1.0)])
def test_holding_runs_are_proved(width, share):
    problem = make_problem(*sphere(32, 16))
    starts = [draw_start(problem, width, seed) for seed in range(30)]
    decisions = [decide(Descent(problem, start, 0.3), RunOptions()) for start in starts]
    holding = [decision for decision in decisions if decision.verdict == Verdict.HOLDS]
    assert np.mean([decision.stop_reason == StopReason.PROVED for decision in holding]) >= share


def test_the_theorems_own_eta_is_proved_at_step_0():
    x, y = [[1, 0], [0, 1]], [1, -1]
    eta = float(sweep.theorem_bounds(x, y, epsilon=[0.1]).eta_max.sel(result="theorem_4_3").item())
    run = sweep.train(x, y, width=10_000, eta=0.99 * eta, seed=0)
    assert (run.verdict, run.stop_reason, run.steps) == (Verdict.HOLDS, StopReason.PROVED, 0)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_reach_that_is_no_number_proves_nothing(value, monkeypatch):
    problem = make_problem(*sphere(3, 3))
    descent = Descent(problem, draw_start(problem, 500, 0), 0.1)
    descent.fall(1e-8, until=10_000)
    assert certify(descent.network, 1e-6, overshoot=True)
    monkeypatch.setattr(certificate, "reach", lambda *arguments: np.full(3, value))
    assert certify(descent.network, 1e-6, overshoot=True) is None
