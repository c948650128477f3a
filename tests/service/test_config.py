import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge_tld.settings.config import MAX_FILE_BYTES, Config, ConfigError, load_config, parse_box
from tests.service.running import ROOT

EXAMPLE = ROOT / "config/edge-tld.toml"


@pytest.fixture
def load(tmp_path):
    def load(text, **flags):
        path = tmp_path / "edge-tld.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path, flags)

    return load


def test_the_example_is_safe():
    config = load_config(EXAMPLE)
    assert (config.source, config.box, config.target) == ("csi", None, None)
    assert (config.moves_vehicle, config.web.enabled, config.video.enabled) == (False, False, False)
    assert [(spec.peer[0], spec.commands) for spec in config.outputs] == [("127.0.0.1", False)]


def test_the_example_shows_true_defaults(load):
    uncommented = re.sub(r"^#(?=\w+ = )(?!.*example)", "", EXAMPLE.read_text(), flags=re.MULTILINE)
    assert uncommented.count("#") < EXAMPLE.read_text().count("#") - 15
    assert repr(load(uncommented)) == repr(load_config(EXAMPLE))


def test_the_examples_suggestions_work_together(load):
    text = re.sub(
        r'^#(?=\w+ = )(?!target|token)|(?<=^    )# (?="udp|"/var|.*mavlink)', "", EXAMPLE.read_text(), flags=re.M
    )
    config = load(text)
    assert (len(config.outputs), config.box, config.mavlink.rc_channel) == (4, (288, 216, 64, 48), 8)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("", None),
        ("selection.give_up_seconds = 5", 5),
        ("gimbal.enabled = true\nlens.horizontal_fov = 60\noutputs = 'udp://127.0.0.1:1?format=mavlink'", 30),
    ],
)
def test_giving_up_applies_when_it_is_set_or_something_is_steered(load, text, seconds):
    assert load(text).give_up_seconds == seconds


def test_a_point_a_start_and_a_rate_as_flags(load):
    config = load("box = [1, 2, 30, 40]\n[camera]\nwidth = 320", point="(10, 20.5)", start="1.5", fps="25")
    assert (config.box, config.point, config.start) == (None, (10, 20.5), 1.5)
    assert (config.camera.width, config.camera.frame_rate) == (320, 25)
    assert load("target = 'pad'", pick=True).target is None
    for flag, value in ("point", "1,2,3"), ("start", "-1"), ("start", "nan"), ("fps", "0"):
        with pytest.raises(ConfigError, match=f"^--{flag}: "):
            load("", **{flag: value})


def test_flags_override_the_file_which_overrides_the_defaults(load):
    text = 'source = "demo"\ntarget = "pad"\noutputs = "a.csv"\n[tracker]\ncoast_seconds = 2'
    assert (load(text).target, load(text, outputs=()).outputs[0].text) == ("pad", "a.csv")
    config = load(text, source=None, box="1,2,30,40", outputs=("b.csv", "-"))
    assert (config.source, config.target, config.box) == ("demo", None, (1, 2, 30, 40))
    assert [spec.text for spec in config.outputs] == ["b.csv", "-"]
    assert (config.tracker.coast_seconds, config.camera.width) == (2, 640)


def test_a_file_saved_on_windows_reads_the_same(load):
    text = 'source = "CSI"\npreset = "Edge"\n\n[camera]\nwidth = 320\n'
    assert repr(load(("\ufeff" + text.replace("\n", "\r\n")).encode())) == repr(load(text.lower()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('output = "-"', r"edge-tld.toml: output: unknown key \(did you mean outputs\?\); allowed here: .*source"),
        ("[camera]\nFrame-Rate = 3", r"camera.Frame-Rate: unknown key \(did you mean frame_rate"),
        ("[tracker]\nspeed = 3", r"tracker.speed: unknown key; allowed here: .*coast_seconds"),
        ('[gimbal]\ntarget = "pad"', "gimbal.target: this key belongs at the top of the file"),
        ("width = 320", r"width: this key belongs under \[camera\]"),
        ("web = true", r"web: must be a table"),
        ("[camera]\nwidth = 8", "camera.width: must be .* 16"),
        ("[selection]\ntap_size = nan", "selection.tap_size: must be"),
        ("[tracker]\ncoast_seconds = -1", "tracker.coast_seconds: must be"),
        ('[tracker]\nname = "edge"', "top-level key `preset`"),
        ('preset = "fast"', "preset: must be .*'edge'"),
        ('outputs = ["udp://nowhere"]', "outputs: .*HOST:PORT"),
        ('outputs = ["a.csv", "./a.csv"]', "same file"),
        ("outputs = [" + '"-",' * 17 + "]", "at most 16"),
        ("box = [1, 2, 3]", "box: .*four numbers"),
        ('box = [1, 2, 30, 40]\ntarget = "pad"', "keep one"),
        ("[landing]\nenabled = true", "horizontal_fov"),
        ("source = csi", "not valid TOML.*line 1"),
        ("a = " + "[" * 20_000, "not valid TOML"),
        ('source = "csi"'.encode("utf-16"), "UTF-8"),
        ("#" * (MAX_FILE_BYTES + 1), "larger than the 64 kB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_what_is_allowed(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


def test_a_fault_in_a_flag_is_not_blamed_on_the_file(load):
    with pytest.raises(ConfigError, match=r"^--output: link 'tcp://x'"):
        load("", outputs=("tcp://x",))


def test_an_error_never_repeats_the_token(load):
    with pytest.raises(ConfigError) as error:
        load('[web]\ntoken = "hunter2"\ntokn = "hunter2"')
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("path", ["/no/such/file.toml", "/", "/dev/zero"])
def test_a_path_that_is_no_configuration_is_named(path):
    with pytest.raises(ConfigError, match=path):
        load_config(path)


@pytest.mark.parametrize(
    "text", ["-1,2.5,30,40", " -1, 2.5, 30, 40 ", "(-1, 2.5, 30, 40)", "-1 2.5\t30 40", "-1;2.5;30;40"]
)
def test_a_box_as_people_type_it(text):
    assert parse_box(text) == (-1, 2.5, 30, 40)


@pytest.mark.parametrize("value", ["", "1,,2,3,4", "1,5;2,5;30;40", "1,2,0,4", "1,2,nan,4", "inf,2,3,4", 7, [True] * 4])
def test_what_is_no_box(value):
    with pytest.raises(ValueError, match="not a box"):
        parse_box(value)


KEYS = sorted({*Config.model_fields, "enabled", "host", "token", "names", "width", "name", "cls", ""})
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=12) | st.dates(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(KEYS), VALUES)
def test_any_value_is_accepted_or_explained(key, value):
    try:
        outcome = load_config(None, {key: value})
    except ConfigError as error:
        outcome = str(error)
    assert isinstance(outcome, Config) or outcome.startswith("--") or "enabled" in str(value)
