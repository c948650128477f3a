"""The command line. Each public module here is one command, which it exposes as `command`."""

from __future__ import annotations

import importlib
import os
import pkgutil
import sys

import click

USUAL_ORDER = (
    *("demo", "run", "select", "stop", "save", "status", "load", "targets"),
    *("replay", "listen", "profile", "eval", "doctor"),
)


class _ModulesAsCommands(click.Group):
    """Imports only the command that is used. `--help` imports all, so they keep heavy imports in their bodies."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = {module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")}
        return [name for name in USUAL_ORDER if name in names] + sorted(names.difference(USUAL_ORDER))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=_ModulesAsCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="edge-tld")
def cli() -> None:
    """Follow one object in live video, and tell a flight controller where it is."""


def main() -> None:
    # Nothing here multiplies large matrices. Where numba is loaded, it would load SciPy (19 MB) just because it can.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    cli(prog_name="edge-tld")
