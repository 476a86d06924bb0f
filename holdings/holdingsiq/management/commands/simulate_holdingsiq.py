from argparse import ArgumentParser
from contextlib import suppress
from typing import Any, get_args

from django.core.management import BaseCommand, CommandError
from pydantic import TypeAdapter, ValidationError

from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Fault, Simulator, Switches
from holdings.holdingsiq.simulator.switches import FaultKind


class Command(BaseCommand):
    help = "Serve a simulated HoldingsIQ on 127.0.0.1 until interrupted."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=0, help="By default, any free one.")
        parser.add_argument("--holdings", type=int, default=10_000, metavar="N")
        parser.add_argument(
            "--changes", type=int, default=20, metavar="N", help="How many change before each snapshot."
        )
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument(
            "--set", action="append", default=[], metavar="SWITCH=VALUE", help=", ".join(Switches.model_fields)
        )
        parser.add_argument(
            "--fault",
            action="append",
            default=[],
            metavar="KIND[,PATH[,SKIP[,TIMES]]]",
            help=f"Spoil requests that match PATH, a regular expression. Kinds: {', '.join(get_args(FaultKind))}.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            switches = Switches(
                **{"drift": options["changes"]} | dict(each.partition("=")[::2] for each in options["set"])
            )
            faults = TypeAdapter(list[Fault]).validate_python(
                dict(zip(("kind", "path", "skip", "times"), each.split(",", 3), strict=False))
                for each in options["fault"]
            )
            simulator = Simulator(options["holdings"], port=options["port"], seed=options["seed"], switches=switches)
        except ValidationError as error:
            problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
            raise CommandError("\n".join(problems), returncode=2) from None
        except OSError as error:
            raise CommandError(f"The simulator could not start: {error.strerror}.") from None
        simulator.faults += faults
        with suppress(KeyboardInterrupt):
            self.stdout.write(f"URL {simulator.url}  customer ID {CUSTOMER_ID}  API key {API_KEY}")
            self.stdout.flush()
            simulator.serve_forever()
