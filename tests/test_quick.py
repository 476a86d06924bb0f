from django.conf import settings

from tests import quick


def test_the_quick_subset_names_real_files_and_touches_every_app():
    def is_touched(app):
        tests = quick.TESTS.joinpath(*app.split("."))
        return any(path.parent == tests or path == tests.with_name(f"test_{tests.name}.py") for path in quick.PATHS)

    assert [path for path in quick.PATHS if not path.exists()] == []
    assert [app for app in settings.PROJECT_APPS if not is_touched(app)] == []
