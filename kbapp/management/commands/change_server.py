from argparse import ArgumentParser
from typing import Any

from common.commands import PlainCommand
from common.errors import InputError
from jobs.commands import cleaned
from transfers.servers import commands, connecting
from transfers.servers.forms import ServerForm
from transfers.servers.models import Server


class Command(PlainCommand):
    help = "Change how sources and destinations sign in to a server, or accept its new host key."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help="As list_sources or list_consumers shows it.")
        parser.add_argument("--new-password", action="store_true", help="Take it from SOURCE_PASSWORD, or ask for it.")
        parser.add_argument("--accept-host-key", metavar="FINGERPRINT")
        commands.add_credential_options(parser, "SOURCE")
        commands.add_header_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if not (server := Server.objects.filter(pk=options["id"]).first()):
            raise InputError(f"There is no server {options['id']}.")
        if options["accept_host_key"]:
            connecting.accept_host_key(server, options["accept_host_key"], None)
        has_password = options["new_password"] or (options["username"] and not options["make_key"])
        password = commands.secret("SOURCE_PASSWORD", "Password") if has_password else ""
        cleaned(form := ServerForm(server, options | {"password": password, "header": commands.header_in(options)}))
        if form.has_changed():
            form.save_as(None)
        self.stdout.write("\n".join(filter(None, [str(server), server.fingerprint, server.public_key])))
