"""Runs the command line within the test's process."""

from click.testing import CliRunner

from axiomatic.cli.main import cli

AWKWARD = "<b>\"a\\N'&amp;</script><img src=x onerror=document.title=1>"  # It must stay text everywhere.


def invoke(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), prog_name="axiomatic", catch_exceptions=False)
