import pytest

import sweep.core.compiling.jit  # noqa: F401 (it loads the BLAS that compiled code calls)
from sweep.core.threads import one_blas_thread


@pytest.fixture(autouse=True, scope="package")
def single_threaded():
    """As on the workers; small products are also far faster this way on a busy machine."""
    with one_blas_thread():
        yield
