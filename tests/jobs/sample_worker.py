"""Real workers and a scheduler that know the sample kind."""

import django

from kbapp.cli import main

django.setup()

import tests.jobs.sample  # noqa: E402, F401

main()
