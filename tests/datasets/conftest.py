import pytest

from tests.datasets.loading import load


@pytest.fixture
def read(tmp_path):
    """Load text or bytes as a file, with these keys in its table."""

    def read(text, name="data.csv", **keys):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return load(path=tmp_path / name, **keys)

    return read


@pytest.fixture(params=["frame", "csv", "xlsx", "parquet"])
def load_saved(request, tmp_path):
    """Load a data frame as it is, and from each format that can hold it."""

    def load_saved(frame, **keys):
        if request.param == "frame":
            return load(frame=frame, **keys)
        path = tmp_path / f"data.{request.param}"
        if request.param == "parquet":
            frame.rename(columns=str).to_parquet(path)
            return load(path=path, **keys)
        (frame.to_csv if request.param == "csv" else frame.to_excel)(path, index=False)
        return load(path=path, header=True, **keys)

    return load_saved
