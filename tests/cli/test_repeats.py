"""An option that takes one value, given twice."""

import importlib

import pytest

from edge_tld.cli._shared import BadUsage

SINGLE = {
    "run": "config source point box target start fps preset render",
    "replay flight": "config preset render",
    "profile": "config source box json",
    "doctor": "config source",
    "demo": "preset folder animation",
}
CASES = [(words, f"--{option}") for words, options in SINGLE.items() for option in options.split()]


def parsed(words, *options):
    name, *arguments = words.split()
    return importlib.import_module(f"edge_tld.cli.{name}").command.make_context(name, [*arguments, *options]).params


@pytest.mark.parametrize(("words", "option"), CASES)
def test_a_second_value_is_refused_and_the_same_one_is_not(words, option):
    with pytest.raises(BadUsage, match=f"{option} is given 2 times, and `{words.split()[0]}` takes one"):
        parsed(words, option, "lean", option, "tld")
    assert parsed(words, option, "lean", option, "lean") == parsed(words, option, "lean") != parsed(words)


def test_the_profiler_sweeps_presets_and_sizes_but_not_rates():
    assert parsed("profile", "--preset", "edge", "--preset", "lean")["presets"] == ("edge", "lean")
    with pytest.raises(BadUsage, match="--fps"):
        parsed("profile", "--fps", "30", "--fps", "60")
