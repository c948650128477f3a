"""The manual's links lead somewhere, its settings load, and it names every setting and option."""

import re
from pathlib import Path

import click
import pytest
import tomli
from pydantic import BaseModel

from edge_tld.cli import cli
from edge_tld.settings.config import Config, load_config
from tests.programs import require
from tests.sources.reading import next_capture, opened

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
MANUAL = "".join(text for path, text in PAGES.items() if path.name != "CHANGELOG.md")
SETTINGS = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", PAGES[path], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', PAGES[page]):
        target = (page.parent / name).resolve() if name else page.resolve()
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("text", SETTINGS)
def test_the_settings_shown_load(text, tmp_path):
    (path := tmp_path / "edge-tld.toml").write_text(text)
    config = load_config(path, {} if "outputs" in text else {"outputs": ["udp://127.0.0.1:14550?format=mavlink"]})
    assert config.moves_vehicle == bool({"landing", "gimbal", "follow"} & tomli.loads(text).keys())


@pytest.mark.slow
def test_the_pipeline_shown_gives_frames():
    require("gst-launch-1.0")
    (pipeline,) = (tomli.loads(text)["source"] for text in SETTINGS if "gst:" in text)
    with opened(pipeline) as source:
        assert next_capture(source).frame.size == (640, 480)


def test_every_key_is_listed_with_its_default():
    listed = {}
    for section in PAGES[ROOT / "docs/configuration.md"].split("\n## ")[1:]:
        rows = re.findall(r"^\| `(\w+)` \| (?:`(.*?)`|none) \|", section, re.MULTILINE)
        keys = {key: tomli.loads(f"value = {text}")["value"] if text else None for key, text in rows}
        listed |= {table[1]: keys} if (table := re.match(r"`\[(\w+)\]`", section)) else keys
    assert listed.keys() == Config.model_fields.keys() - {"tracker"}
    assert repr(Config(**listed)) == repr(Config())
    for name, table in Config():
        if isinstance(table, BaseModel) and name != "tracker":
            assert listed[name].keys() == type(table).model_fields.keys() - {"enabled"}


def test_every_command_and_option_is_named():
    context = click.Context(cli)
    commands = [cli.get_command(context, name) for name in cli.list_commands(context)]
    options = {name for command in commands for option in command.params for name in option.opts if "--" in name}
    assert [name for name in options if not re.search(rf"{name}\b", MANUAL)] == []
    assert [each.name for each in commands if not re.search(rf"(edge-tld |`){each.name}\b", MANUAL)] == []
