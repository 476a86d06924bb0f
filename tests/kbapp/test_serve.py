import shutil
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from kbapp.services import system
from tests.kbapp.installation import EXPORTED, Installation, assert_all_end, family
from tests.support import eventually


def test_the_first_run_and_recovery_from_every_kind_of_stop(tmp_path):
    # Too long for a socket's path, and with characters that a shell or a connection string would trip on.
    kbapp = Installation(tmp_path / ("a library's data " + "x" * 100))
    with kbapp.serving() as first:
        with kbapp.signed_in(first.greeting) as browser:
            assert "Nothing has been loaded yet" in browser.get("/").text
            eventually(lambda: "No worker is running" not in browser.get("/").text)
        second = kbapp.run("serve", "--port", kbapp.port + 1, check=False)
        assert (second.returncode, "already serving" in second.stderr) == (1, True)
        kbapp.load_titles(tmp_path)
        orphans = family(first)
        first.kill()

    with kbapp.serving() as after_kill:
        assert "Password" not in after_kill.greeting
        everything = [process for process in (*orphans, *family(after_kill)) if system.is_alive(process)]
        after_kill.kill()
        system.end(everything, 9)

    with kbapp.serving() as after_killing_everything:
        assert kbapp.exported_titles(tmp_path / "out") == [EXPORTED]
        with kbapp.signed_in(first.greeting) as browser:
            assert browser.get("/ready").json() == {"database": True, "queue": True}
        processes = family(after_killing_everything)
    assert after_killing_everything.returncode == 0
    assert_all_end(processes)


def test_under_nohup_it_outlives_its_terminal_and_many_ctrl_cs_leave_nothing(tmp_path):
    kbapp = Installation(tmp_path, ["nohup", sys.executable, "-m", "kbapp"])
    with kbapp.serving() as server:
        server.send_signal(signal.SIGHUP)
        with kbapp.signed_in(server.greeting):
            processes = family(server)
        assert server.poll() is None
        while server.poll() is None:
            server.send_signal(signal.SIGINT)
            time.sleep(0.01)
    assert_all_end(processes)


def test_commands_work_without_serve_and_leave_nothing_running(tmp_path):
    kbapp = Installation(tmp_path / "home")

    kbapp.load_titles(tmp_path)

    assert kbapp.exported_titles(tmp_path / "out") == [EXPORTED]
    assert not (kbapp.home / "postgres" / "postmaster.pid").exists()
    sockets = subprocess.check_output(
        [sys.executable, "-c", "from kbapp import home; print(home.SOCKETS.name)"], **kbapp.options
    )
    assert sockets.strip() not in str([process.info for process in psutil.process_iter(["cmdline"])])


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = Installation(tmp_path).run("serve", "--port", port, check=False)

    assert (result.returncode, result.stderr) == (
        1,
        f"Port {port} cannot be used: Address already in use. Choose another with --port.\n",
    )


def test_another_postgres_versions_data_is_left_alone(tmp_path):
    (tmp_path / "postgres").mkdir()
    (tmp_path / "postgres" / "PG_VERSION").write_text("11\n")

    result = Installation(tmp_path).run("serve", "--port", Installation(tmp_path).port, check=False)

    assert (result.returncode, "made by PostgreSQL 11" in result.stderr, "kbapp restore" in result.stderr) == (
        1,
        True,
        True,
    )
    assert [path.name for path in (tmp_path / "postgres").iterdir()] == ["PG_VERSION"]


@pytest.mark.skipif(not shutil.which("apt-get"), reason="The message is for systems with apt.")
def test_a_missing_server_is_named_with_the_command_that_installs_it(tmp_path):
    (tmp_path / "apt-get").symlink_to(shutil.which("false"))
    kbapp = Installation(tmp_path / "home", PATH=str(tmp_path))

    result = kbapp.run("serve", "--port", kbapp.port, check=False)

    assert result.returncode == 1
    assert result.stderr.startswith("Not installed: Redis. Run this")
    assert result.stderr.endswith("apt-get install -y --no-install-recommends redis-server\n")


@pytest.mark.parametrize("arguments", [["no_such_command"], ["serve", "--port", "0"]])
def test_wrong_usage_exits_with_2(tmp_path, arguments):
    assert Installation(tmp_path).run(*arguments, check=False).returncode == 2


def test_the_settings_behind_a_tls_proxy_pass_the_deployment_checks(tmp_path):
    kbapp = Installation(tmp_path, KBAPP_URL="https://kb.example.org")

    assert (
        kbapp.run("check", "--deploy", "--fail-level", "WARNING").stdout
        == "System check identified no issues (0 silenced).\n"
    )


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("KBAPP_WORKERS", "two", "The setting KBAPP_WORKERS cannot be 'two'."),
        ("KBAPP_TIME_ZONE", "Paris", "Set KBAPP_TIME_ZONE to a name such as Europe/Paris, not 'Paris'."),
        ("KBAPP_URL", "kb.example.org", "Set KBAPP_URL to an address with no path, such as https://kb.example.org."),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, name, value, message):
    assert Installation(tmp_path, **{name: value}).run("check", check=False).stderr == f"{message}\n"
