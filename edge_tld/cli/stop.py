import click

from edge_tld.cli._shared import ask_service


@click.command("stop")
def command() -> None:
    """Tell the running service to drop its target.

    The service keeps running, and waits for the next selection.
    """
    ask_service({"command": "stop"})
    click.echo("stopped")
