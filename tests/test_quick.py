from django.conf import settings

from tests import quick


def is_touched(app):
    """By a file in the app's own folder of tests, or by one that is named after it."""
    tests = quick.TESTS.joinpath(*app.split("."))
    namesakes = {path.with_name(path.stem.removeprefix("test_").replace("_", "")) for path in quick.PATHS}
    return tests in namesakes | {path.parent for path in quick.PATHS}


def test_the_quick_subset_names_real_files_and_touches_every_app():
    assert [path for path in quick.PATHS if not path.exists()] == []
    assert [app for app in settings.PROJECT_APPS if not is_touched(app)] == []
