import pytest

from ransac_explorer import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes, and read it back as a table."""

    def saved_and_read(contents, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return read_table(path, **options)

    return saved_and_read
