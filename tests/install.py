"""Installs the programs that the tests need."""

import os
import shutil
import sys

from django.core.management import CommandError

from kbapp.services import install

MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


def find_chromium():
    names = [os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome", MAC_CHROME]
    return next(filter(None, map(shutil.which, names)), None)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    needed = {
        install.Package("Chromium", "chromium", "google-chrome"): find_chromium(),
        install.Package("yaz", "yaz", "yaz"): shutil.which("yaz-marcdump"),
        **{install.Package(name, name, name): shutil.which(name) for name in ("curl", "jq")},
    }
    if shutil.which("apt-get"):  # Homebrew has no formula for it.
        needed[install.Package("marclint", "libmarc-lint-perl", "")] = shutil.which("marclint")
    try:
        install.servers(allowed=True, also=tuple(package for package, found in needed.items() if not found))
    except CommandError as error:
        sys.exit(str(error))
