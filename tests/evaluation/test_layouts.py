from pathlib import Path

import numpy as np
import pytest

from edge_tld.evaluation.annotations import BenchmarkError
from edge_tld.evaluation.layouts import find_sequences
from tests.evaluation.benchmarks import BOX, LINE, number_of, write_images, write_otb, write_video


def contents(*roots):
    return {sequence.name: [number_of(frame) for frame in sequence.frames()] for sequence in find_sequences(roots)}


def test_otb_with_its_oddities(tmp_path):
    write_otb(tmp_path / "David", LINE * 2, frames=301)
    write_otb(tmp_path / "Football1", LINE * 2, frames=5)
    write_otb(tmp_path / "trimmed/David", LINE * 2)
    for name, texts in {"Jogging": (LINE, LINE), "Human4": ("", LINE)}.items():
        write_images(tmp_path / name / "img", 1)
        for target, text in enumerate(texts, 1):
            (tmp_path / name / f"groundtruth_rect.{target}.txt").write_text(text)
    assert contents(tmp_path) == {
        "David": [300 % 256, 301 % 256],
        "Football1": [1, 2],
        "Human4-2": [1],
        "Jogging-1": [1],
        "Jogging-2": [1],
        "trimmed/David": [1, 2],
    }


def test_kalals_set_has_corners_and_frames_beside_them(tmp_path):
    write_images(tmp_path / "06_car", 11, "{}.png")
    (tmp_path / "06_car/gt.txt").write_text("11,21,40,40\n" * 11)
    (tmp_path / "06_car/TLD1.0.txt").write_text("1,1,2,2\n")
    assert contents(tmp_path) == {"06_car": list(range(1, 12))}
    assert tuple(find_sequences([tmp_path])[0].truth[0]) == BOX


def test_uav123_is_cut_as_its_config_says(tmp_path):
    write_images(tmp_path / "data_seq/UAV123/bird1", 7)
    for name, lines in {"UAV123/bird1_1": 2, "UAV123/bird1_2": 3, "UAV123/att/bird1_1": 1, "UAV20L/bird1": 7}.items():
        (path := tmp_path / "anno" / f"{name}.txt").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(LINE * lines)
    with pytest.raises(BenchmarkError, match=r"configSeqs\.m"):
        find_sequences([tmp_path])
    part = r"struct('name','{}','path','D:\data_seq\UAV123\bird1\','startFrame',{},'endFrame',{},'nz',6),..."
    (tmp_path / "configSeqs.m").write_text(part.format("bird1_1", 1, 2) + "\n" + part.format("bird1_2", 4, 6))
    assert contents(tmp_path) == {
        "UAV123/bird1_1": [1, 2],
        "UAV123/bird1_2": [4, 5, 6],
        "UAV20L/bird1": [1, 2, 3, 4, 5, 6, 7],
    }


def test_names_stay_apart_and_nothing_is_found_twice(tmp_path, monkeypatch):
    day, night = write_otb(tmp_path / "day/van"), write_otb(tmp_path / "night/van")
    (tmp_path / "day/loop").symlink_to(tmp_path)
    write_otb(tmp_path / ".trash/van")
    assert len(contents(tmp_path)) == 2
    assert list(contents(night, day, day)) == ["day/van", "night/van"]
    monkeypatch.chdir(day)
    assert list(contents(Path())) == ["van"]


@pytest.mark.parametrize("frames", [3, 5])
def test_frames_and_labels_must_be_as_many(tmp_path, frames):
    cause = f"has {frames} frames, but its ground truth ends at frame 4"
    with pytest.raises(BenchmarkError, match=cause):
        find_sequences([write_otb(tmp_path / "images", frames=frames)])
    write_video(tmp_path / "video/clip.avi", np.zeros((frames, 48, 64, 3), np.uint8))
    (tmp_path / "video/groundtruth.txt").write_text(LINE * 4)
    with pytest.raises(BenchmarkError, match=cause):
        contents(tmp_path / "video")


def test_a_folder_that_is_no_sequence_says_what_it_lacks(tmp_path):
    with pytest.raises(BenchmarkError, match="no sequence under"):
        find_sequences([tmp_path])
    (tmp_path / "GroundTruth_rect.TXT").write_text(LINE)
    with pytest.raises(BenchmarkError, match="needs an img folder"):
        find_sequences([tmp_path])
    (tmp_path / "video.mp4").write_text("not a video")
    with pytest.raises(BenchmarkError, match="it is not a video"):
        find_sequences([tmp_path])
    (tmp_path / "gt.txt").write_text(LINE)
    with pytest.raises(BenchmarkError, match="keep one"):
        find_sequences([tmp_path])
