import re
import subprocess
import sys
import sysconfig
import venv

from tests.kbapp.installation import EXPORTED, Installation
from tests.support import ROOT


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    [wheel] = tmp_path.glob("*.whl")
    install = ["--python", environment / "bin" / "python", "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    # The dependencies are borrowed from this environment, so that the test needs no network.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    kbapp = Installation(tmp_path / "home", [environment / "bin" / "kbapp"], cwd=tmp_path)

    with kbapp.serving() as server, kbapp.signed_in(server.greeting) as browser:
        kbapp.load_titles(tmp_path)
        assert kbapp.exported_titles(tmp_path / "out") == [EXPORTED]
        page = browser.get("/jobs/").text
        assets = {path: browser.get(path).status_code for path in re.findall(r'"(/static/[^"]+)"', page)}
        assert browser.get(re.search(r"/jobs/2/files/\d+/", page)[0]).content == EXPORTED

    assert {"/static/kbapp.css", "/static/kbapp.js"} < assets.keys()
    assert set(assets.values()) == {200}
