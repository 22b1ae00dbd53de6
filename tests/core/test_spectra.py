import numpy as np
import pytest

from sweep.core.spectra import extreme_eigenvalues, spectral_norm


@pytest.mark.parametrize("size", [1, 5, 41, 130])
def test_each_means_agrees_with_the_whole_spectrum(size):
    rng = np.random.default_rng(size)
    noise, vector = rng.standard_normal((size, size)), rng.standard_normal(size)
    for matrix in (noise + noise.T, -np.outer(vector, vector), np.eye(size), 0 * noise):
        eigenvalues, before = np.linalg.eigvalsh(matrix), matrix.copy()
        assert extreme_eigenvalues(matrix) == pytest.approx(eigenvalues[[0, -1]], abs=1e-11)
        assert spectral_norm(matrix) == pytest.approx(abs(eigenvalues).max(), rel=1e-9)
        assert 1e24 * spectral_norm(1e-24 * matrix) == pytest.approx(spectral_norm(matrix), 1e-9)
        assert spectral_norm(matrix) == spectral_norm(before)
