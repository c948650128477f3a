"""Trials and starts, on footage whose target can be found by its colour: the truth must stay true."""

import cv2
import numpy as np
import pytest

from edge_tld import Box
from edge_tld.evaluation import decoded
from edge_tld.evaluation import sequence as sequence_module
from edge_tld.evaluation.clips import Clip, make_clips
from edge_tld.evaluation.disturbances import OF_PICTURES, OF_TIME
from edge_tld.evaluation.frame_cache import FrameCache
from edge_tld.evaluation.layouts import find_sequences
from edge_tld.evaluation.plan import TRIALS, VARIATIONS, Plan
from tests.evaluation.benchmarks import LINE, number_of, write_otb

FRAMES = 100


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A red ellipse crosses ground that has no red in it."""
    folder = tmp_path_factory.mktemp("ellipse")
    ground = np.random.default_rng(0).integers((60, 60, 0), (120, 120, 1), (72, 96, 3)).astype(np.uint8)
    for index in range(FRAMES):
        picture = cv2.ellipse(ground.copy(), (30 + index // 4, 36), (8, 5), 0, 0, 360, (0, 160, 255), cv2.FILLED)
        cv2.imwrite(str(folder / f"{index:03}.bmp"), picture)
    np.savetxt(folder / "groundtruth.txt", [(23 + index // 4, 32, 17, 11) for index in range(FRAMES)])
    return find_sequences([folder])[0]


def red_box(frame):
    blue, green, red = cv2.split(frame.array)
    box = Box(*cv2.boundingRect(((red > 200) & (blue < 30) & (abs(green - 160.0) < 15)).astype(np.uint8)))
    return box if box.w else None


def pixels(clip):
    return [sample.frame.array.tobytes() for sample in clip.samples()]


def test_every_trial_has_its_disturbance():
    assert {"plain", "tap", "loose", *OF_TIME, *OF_PICTURES} == set(TRIALS)


@pytest.mark.parametrize("trial", ["plain", "cutaway", "gone", "vanish", "turn", "slow", "zoom", "freeze", "occlude"])
@pytest.mark.parametrize("variation", VARIATIONS)
def test_the_truth_is_where_the_target_is(footage, trial, variation):
    samples = list(Clip(footage, trial, 1 + VARIATIONS.index(variation), variation).samples())
    assert samples[0].truth
    assert np.diff([sample.time for sample in samples]).min() == pytest.approx(1 / 30 if trial != "slow" else 2 / 30)
    hides = trial in ("cutaway", "gone", "vanish", "turn", "occlude")
    assert any(sample.truth is None for sample in samples) == hides
    for sample in filter(lambda sample: sample.scored, samples):
        seen = red_box(sample.frame)
        if sample.truth:
            assert seen.overlap(sample.truth) > 0.7
        elif trial in ("vanish", "turn") or seen:  # random blotches may hold a speck of red
            assert seen is None or (sample.frame.array == (0, 160, 255)).all(axis=2).sum() < 3


@pytest.mark.parametrize("trial", [*OF_TIME, *OF_PICTURES])
def test_a_clip_repeats_itself_and_another_seed_gives_another(footage, trial):
    first, again, other = (pixels(Clip(footage, trial, seed=seed)) for seed in (0, 0, 1))
    assert first == again
    assert other != first != pixels(Clip(footage))


@pytest.mark.parametrize("seed", range(6))
def test_any_trial_copes_with_short_grey_footage_and_wild_labels(tmp_path, seed):
    random = np.random.default_rng(seed)
    count = (1, 2, 23, 30, 45, 60)[seed]
    truth = random.uniform((-40, -40, 1, 1), (70, 60, 90, 90), (count, 4))
    truth[1:][random.random(count - 1) < 0.3] = np.nan
    for index in range(count):
        cv2.imwrite(str(tmp_path / f"{index}.pgm"), random.integers(256, size=(17, 33), dtype=np.uint8))
    (tmp_path / "img").symlink_to(".")
    np.savetxt(tmp_path / "groundtruth.txt", truth)
    for clip in make_clips(find_sequences([tmp_path]), Plan(TRIALS, 2, (VARIATIONS[seed % 4],), seed=seed)):
        samples = list(clip.samples())
        assert np.isfinite(clip.selection(samples[0]).box).all()
        assert all(sample.truth is None or np.isfinite(sample.truth).all() for sample in samples)
        assert len({sample.frame.array.shape for sample in samples}) == 1


def test_haze_ends_in_a_picture_of_nothing(footage):
    samples = list(Clip(footage, "haze").samples())
    assert max(sample.frame.array.std() for sample in samples if sample.truth is None) < 8
    assert min(sample.frame.array.std() for sample in samples if sample.truth and sample.scored) > 8


def test_a_hot_object_dwarfs_the_scenes_range_and_spares_the_target(footage):
    samples = list(Clip(footage, "hot").samples())
    ranges = [np.ptp(sample.frame.array) for sample in samples]
    assert max(ranges) > 3 * min(ranges)
    assert np.ptp([sample.frame.array[36, round(sample.truth.centre[0])] for sample in samples]) < 100


def test_the_target_starts_under_the_crosshair_and_drifts_off(footage):
    first, *_, last = Clip(footage, "graphics").samples()
    middle = Box.around(48, 36, 1, 1)
    assert first.truth.distance(middle) < 1
    assert last.truth.distance(middle) > 14


def test_selections_are_exact_jittered_or_rough(footage):
    first = next(footage.samples())
    assert Clip(footage).selection(first) == (first.truth, None)
    assert 0 < Clip(footage, start=1).selection(first).box.distance(first.truth) < 0.71
    assert Box(*Clip(footage, "tap").selection(first).rough, 1, 1).share_within(first.truth) == pytest.approx(1)
    assert Clip(footage, "loose").selection(first).rough.side > 1.25 * first.truth.side


def test_backwards_holds_only_a_block_and_later_skips_the_opening(tmp_path, monkeypatch):
    monkeypatch.setattr(sequence_module, "_REVERSAL_BYTES", 7 * 48 * 64 * 3)
    (sequence,) = find_sequences([write_otb(tmp_path, LINE * 20 + "0,0,0,0\n")])
    backwards, later = (list(Clip(sequence, variation=each).samples()) for each in ("backwards", "later"))
    assert [number_of(sample.frame) for sample in backwards] == list(range(20, 0, -1))
    assert 3 < number_of(later[0].frame) <= 11


def test_other_scenery_comes_from_other_folders(tmp_path):
    for name in ("air/boat", "air/car", "street/man"):
        write_otb(tmp_path / name)
    (clip,) = make_clips(find_sequences([tmp_path]), Plan(("cutaway",), only=("BOAT",)))
    assert [other.name for other in clip.others] == ["street/man"]


@pytest.mark.parametrize("trial", ["gone", "hot", "occlude"])
def test_the_cache_gives_the_same_samples_without_rendering_again(footage, tmp_path, monkeypatch, trial):
    clip = Clip(footage, trial)
    expected = [(sample.frame.array.tobytes(), *sample[1:]) for sample in clip.samples()]
    next(FrameCache(tmp_path, i420=False).keep(clip).samples())
    monkeypatch.delattr(sequence_module.Sequence, "samples")
    kept = FrameCache(tmp_path, i420=False).keep(clip).samples()
    assert [(sample.frame.array.tobytes(), *sample[1:]) for sample in kept] == expected


def test_the_cache_stores_a_picture_once_and_notices_new_labels(footage, tmp_path):
    moved = footage._replace(truth=footage.truth + 1)
    clips = Clip(footage), Clip(footage, "slow"), Clip(footage, variation="backwards"), Clip(moved)
    firsts = [next(FrameCache(tmp_path).keep(clip).samples()) for clip in clips]
    assert (tmp_path / "pixels.bin").stat().st_size == FRAMES // 4 * 96 * 72 * 3 // 2
    assert firsts[0].frame.format == "i420"
    assert firsts[3].truth.x == firsts[0].truth.x + 1


@pytest.mark.parametrize("room", [10 * 72 * 96 * 3, 2**30])
def test_clips_that_share_their_decoding_have_the_same_frames_as_alone(footage, monkeypatch, room):
    monkeypatch.setattr(decoded, "_MOST_BYTES", room)
    clips = make_clips([footage], Plan(("vanish", "plain"), starts=3, variations=("backwards", "later")))
    with decoded.decoded_once(clips) as shared:
        assert list(map(pixels, shared)) == list(map(pixels, clips))
    assert pixels(shared[0]) == pixels(clips[0])


def test_shared_frames_are_decoded_once(tmp_path):
    clips = make_clips(find_sequences([write_otb(tmp_path / "van")]), Plan(starts=2))
    with decoded.decoded_once(clips) as (first, second):
        seen = pixels(first)
        (tmp_path / "van/img/0002.png").write_text("not an image")
        assert pixels(second) == seen
