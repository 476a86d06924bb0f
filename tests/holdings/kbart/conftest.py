import pytest

from tests.holdings.kbart.lists import start_load


@pytest.fixture
def load(work):
    return lambda *arguments, **options: work(start_load(*arguments, **options))
