import pytest


@pytest.fixture(scope="module")
def file_of(tmp_path_factory):
    """Writes bytes to a file whose name says nothing of its format."""
    path = tmp_path_factory.mktemp("marc") / "upload"

    def write(*pieces):
        path.write_bytes(b"".join(pieces))
        return path

    return write
