import pytest
from threadpoolctl import threadpool_limits

import sweep.core.jit  # noqa: F401 (it loads the BLAS that compiled code calls)


@pytest.fixture(autouse=True, scope="package")
def one_blas_thread():
    """As on the workers; small products are also far faster this way on a busy machine."""
    with threadpool_limits(1):
        yield
