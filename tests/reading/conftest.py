import pytest

from ransac_explorer import read_table
from tests.reading.books import save_book


@pytest.fixture
def read(tmp_path):
    """Save text or bytes, and read it back as a table."""

    def saved_and_read(contents, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return read_table(path, **options)

    return saved_and_read


@pytest.fixture
def book(tmp_path):
    """Saves sheets, each a list of rows, and returns the path."""
    return lambda corner=(0, 0), **sheets: save_book(tmp_path / "book.xlsx", corner, **sheets)
