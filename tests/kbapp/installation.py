"""A separate installation, driven from outside as its users drive it."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil

from kbapp.services import system
from tests.support import ROOT, eventually, free_port, started

TESTS_ONLY = ("KBAPP_SECRET_KEY", "DJANGO_ALLOW_ASYNC_UNSAFE")
TITLES = "publication_title\tonline_identifier\ttitle_id\nÉtudes rurales\t1777-537X\ter\n"
EXPORT = (
    "export_package",
    "Journals",
    "--package-fields",
    "",
    "--title-fields",
    "titleName,ISSNOnline",
    "--additional-fields",
    "",
)
EXPORTED = "\ufeffTitle Name,ISSN Online\r\nÉtudes rurales,1777-537X\r\n".encode()


class Installation:
    def __init__(self, home, program=(sys.executable, "-m", "kbapp"), cwd=ROOT, **settings):
        inherited = {name: value for name, value in os.environ.items() if name not in TESTS_ONLY}
        self.home, self.program, self.port = home, list(program), free_port()
        self.options = {"cwd": cwd, "env": {**inherited, "KBAPP_HOME": str(home), **settings}, "text": True}
        self.url = f"http://127.0.0.1:{self.port}"

    def run(self, *arguments, check=True):
        result = subprocess.run([*self.program, *map(str, arguments)], capture_output=True, timeout=300, **self.options)
        assert result.returncode == 0 or not check, result.stderr
        return result

    def started(self, *arguments):
        return started([*self.program, *arguments], signal.SIGINT, stdout=subprocess.PIPE, **self.options)

    @contextmanager
    def serving(self, *arguments):
        """The server's process, with what it said on starting as `greeting`."""
        with self.started("serve", "--port", self.port, *arguments) as process:
            process.greeting = ""
            while "is running" not in process.greeting:
                process.greeting += (line := process.stdout.readline())
                assert line, "It did not start."
            yield process

    @contextmanager
    def signed_in(self, greeting):
        with httpx.Client(base_url=self.url, trust_env=False, timeout=60) as browser:
            browser.get("/accounts/sign-in/")
            password = re.search(r"Password: (\S+)", greeting)[1]
            form = {"username": "admin", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            assert browser.post("/accounts/sign-in/", data=form).headers["Location"] == "/"
            yield browser

    def load_titles(self, folder):
        (folder / "titles.txt").write_text(TITLES)
        self.run("load_kbart", folder / "titles.txt", "--provider", "Press", "--package", "Journals")

    def exported_titles(self, folder):
        self.run(*EXPORT, "--output", folder)
        return [file.read_bytes() for file in folder.iterdir()]


def assert_all_end(processes):
    eventually(lambda: not any(map(system.is_alive, processes)), seconds=20)


def family(process):
    return psutil.Process(process.pid).children(recursive=True)
