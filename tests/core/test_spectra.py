import numpy as np
import pytest

from sweep.core.spectra import extreme_eigenvalues, spectral_norm


@pytest.mark.parametrize("size", [1, 2, 5, 8, 41, 130])
def test_each_means_agrees_with_the_whole_spectrum(size):
    rng = np.random.default_rng(size)
    noise, vector = rng.standard_normal((size, size)), rng.standard_normal(size)
    for matrix in (noise + noise.T, -np.outer(vector, vector), np.eye(size), 0 * noise):
        eigenvalues, before = np.linalg.eigvalsh(matrix), matrix.copy()
        assert extreme_eigenvalues(matrix) == pytest.approx(eigenvalues[[0, -1]], abs=1e-11)
        assert spectral_norm(matrix) == pytest.approx(abs(eigenvalues).max(), rel=1e-9)
        assert 1e24 * spectral_norm(1e-24 * matrix) == pytest.approx(spectral_norm(matrix), 1e-9)
        assert spectral_norm(matrix) == spectral_norm(before)


def test_small_matrices_are_as_accurate_as_with_lapack():
    """The certificate's margin counts on that, also for clusters, zeros and extreme scales."""
    rng = np.random.default_rng(0)
    for size in rng.integers(1, 70, 300):
        axes, _ = np.linalg.qr(rng.standard_normal((size, size)))
        if size % 5 == 0:
            axes = np.eye(size)
        spectrum = rng.choice([0, 1, -1, 1e-9, rng.normal()], size) * 10.0 ** rng.integers(
            -200, 200
        )
        matrix = (axes * spectrum) @ axes.T
        found = extreme_eigenvalues(matrix / 2 + matrix.T / 2)
        tolerance = 2e-14 * abs(spectrum).max()
        assert found == pytest.approx([spectrum.min(), spectrum.max()], rel=0, abs=tolerance)


def test_rounding_noise_in_one_row_has_a_norm():
    """Two roundings of one Gram matrix can differ so, when a tiny η has flipped nothing."""
    noise = np.zeros((200, 200))
    noise[-1, :50] = 1e-17
    assert 0 < spectral_norm(noise) < 1e-16
