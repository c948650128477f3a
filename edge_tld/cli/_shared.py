"""What several commands have in common."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import click

from edge_tld.service.control import client


class BadUsage(click.ClickException):
    """Exit status 2, without the usage text, which would only bury the message."""

    exit_code = 2


def _only_value(context: click.Context, option: click.Parameter, values: tuple[object, ...]) -> object:
    if len(set(values)) > 1:
        raise BadUsage(f"{option.opts[0]} is given {len(values)} times, and `{context.info_name}` takes one")
    return values[0] if values else None


single_option = partial(click.option, multiple=True, callback=_only_value)  # click would silently keep the last


def ask_service(request: Mapping[str, object]) -> dict[str, Any]:
    try:
        return client.ask(request)
    except client.ControlError as error:
        raise click.ClickException(str(error)) from None
