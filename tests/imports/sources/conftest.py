import pytest

from tests.transfers import servers


@pytest.fixture
def folder(db, tmp_path, settings):
    settings.SOURCE_FOLDERS = [folder := tmp_path / "served"]
    folder.mkdir()
    return folder


@pytest.fixture
def web(folder):
    with servers.web(folder) as server:
        yield server
