import pytest

from lowdim._tables.options import ReadOptions
from lowdim._tables.read import read_table


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file; anything else as it is."""

    def read(content, name="table.csv", **options):
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            content = path
        return read_table(content, ReadOptions(**options))

    return read
