"""Commands that are aimed at the wrong data folder, or run by the wrong user."""

import os
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError

from common.env import HOME
from kbapp import home
from kbapp.services import system
from tests.kbapp.installation import Installation


def as_cron_runs_it(folder, **settings):
    """With no KBAPP_HOME, and the default data folder under this one."""
    kbapp = Installation("", HOME=str(folder), XDG_DATA_HOME=str(folder), **settings)
    del kbapp.options["env"]["KBAPP_HOME"]
    return kbapp


def test_a_backup_without_an_installation_makes_nothing_and_leaves_the_good_one(tmp_path):
    (good := tmp_path / "nightly.zip").write_text("good")

    result = as_cron_runs_it(tmp_path).run("backup", good, check=False)

    assert (result.returncode, result.stderr.startswith(f"There is no kbapp installation in {tmp_path}/")) == (1, True)
    assert ([*tmp_path.iterdir()], good.read_text()) == ([good], "good")


def test_a_command_says_where_it_creates_an_installation_and_its_database_is_never_made_again(tmp_path):
    kbapp = Installation(tmp_path)
    assert kbapp.run("add_admin", "ada").stderr == f"Creating a new installation in {tmp_path}.\n"

    (tmp_path / "postgres").rename(tmp_path / "unmounted")
    result = kbapp.run("serve", "--port", kbapp.port, check=False)

    assert (result.returncode, result.stderr.startswith(f"The database is missing from {tmp_path}/postgres.")) == (
        1,
        True,
    )
    assert not (tmp_path / "postgres").exists()


@pytest.mark.parametrize("trace", ["a mount point", "a dangling link", "an upload"])
def test_other_traces_of_a_lost_database(tmp_path, monkeypatch, trace):
    for name in ("POSTGRES", "FILES", "HAD_DATABASE"):
        monkeypatch.setattr(home, name, tmp_path / name)
    (home.FILES / "uploads").mkdir(parents=True)
    home.refuse_if_database_is_lost()

    if trace == "a mount point":
        home.POSTGRES.mkdir()
    elif trace == "a dangling link":
        home.POSTGRES.symlink_to(tmp_path / "volume")
    else:
        (home.FILES / "uploads" / "list").touch()

    with pytest.raises(CommandError, match="The database is missing"):
        home.refuse_if_database_is_lost()


@pytest.mark.parametrize("is_closed", [False, True])
def test_another_user_is_told_whom_to_run_it_as(db, monkeypatch, is_closed):
    owner, real_stat = home.user_name(os.geteuid()), Path.stat

    def stat(path, **options):
        if is_closed and path.parent == HOME:
            raise PermissionError
        return real_stat(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", stat)
        patch.setattr(os, "geteuid", lambda: 54321)
        with pytest.raises(CommandError) as refusal:
            home.refuse_other_users()
        with pytest.raises(CommandError, match="Run kbapp as the user who started it"):
            system.make_socket_folder()

    assert (
        str(refusal.value) == f"{HOME} belongs to the user {owner}. Run kbapp as that user, as with `sudo -u {owner}`."
    )


@pytest.mark.skipif(sys.platform != "linux", reason="The default data folder is elsewhere.")
def test_the_demo_keeps_out_of_the_librarys_folder_and_database(tmp_path):
    (library := tmp_path / "kbapp").mkdir()
    (library / "settings.env").write_text("KBAPP_WORKERS=unreadable\n")
    kbapp = as_cron_runs_it(tmp_path, DATABASE_URL=f"postgres:///library?host={tmp_path}")

    with kbapp.started("serve", "--demo", "--port", kbapp.port) as demo:
        said = next(line for line in demo.stdout if "KBAPP_HOME" in line)

    assert said == f"To aim a command at the demo: KBAPP_HOME={tmp_path}/kbapp-demo kbapp COMMAND\n"
    assert (tmp_path / "kbapp-demo" / "postgres" / "PG_VERSION").exists()
    assert [path.name for path in library.iterdir()] == ["settings.env"]
