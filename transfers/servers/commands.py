"""Credentials on the command line, where a secret comes from the environment or a prompt and never from an argument.

`prefix` begins the variables' names, as in SOURCE_PASSWORD.
"""

import os
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError

from transfers import addresses
from transfers.servers.models import Server


def add_credential_options(parser: ArgumentParser, prefix: str) -> None:
    parser.add_argument("--username", metavar="NAME", help=f"Its password comes from {prefix}_PASSWORD, or a prompt.")
    parser.add_argument("--make-key", action="store_true", help="Make a key for SFTP, and print its public half.")
    parser.add_argument("--region", metavar="NAME", help="For S3.")


def add_sign_in_options(parser: ArgumentParser, prefix: str) -> None:
    add_credential_options(parser, prefix)
    parser.add_argument("--server", metavar="ID", help="A saved sign-in, where the address has several.")
    parser.add_argument("--endpoint", metavar="URL", help="For S3 from a service other than Amazon's.")


def add_header_option(parser: ArgumentParser) -> None:
    parser.add_argument("--header", metavar="NAME", help="Its value comes from SOURCE_TOKEN, or is asked for.")


def secret(variable: str, prompt: str) -> str:
    if value := os.environ.get(variable):
        return value
    return getpass(f"{prompt}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")


def header_in(options: dict[str, Any]) -> str:
    if ":" in (name := options["header"] or ""):
        raise CommandError("Give only the header's name, and its value in SOURCE_TOKEN.", returncode=2)
    return name and f"{name}: {secret('SOURCE_TOKEN', name)}"


def sign_in_from(options: dict[str, Any], prefix: str) -> dict[str, str]:
    """The secrets that go with these options, for a `SignInForm`."""
    found, url, username = {}, options["url"] or "", options["username"]
    if url == "-":
        found["url"] = secret(f"{prefix}_URL", "Address")
    elif "@" in url and "://" in url:
        if (parts := addresses.split(url)).password:
            raise CommandError(f"Give the password in {prefix}_PASSWORD, not in the address.", returncode=2)
        username = username or parts.username
    if username and not options["make_key"]:
        found["password"] = secret(f"{prefix}_PASSWORD", "Password (none for the saved one)")
    return found


def describe_server(command: BaseCommand, server: Server, options: dict[str, Any]) -> None:
    if server.is_unencrypted:
        command.stderr.write("The connection is unencrypted.")
    if options["make_key"]:
        command.stdout.write(server.public_key)
