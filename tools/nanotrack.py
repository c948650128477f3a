"""NanoTrack v2 on ONNX Runtime, which runs it faster than OpenCV's DNN module does: the peer to compare speed with.

It is a Siamese tracker. A backbone describes the first view and each search area, and a head gives a score and a box
for each cell of the area. The constants are the defaults of OpenCV's `TrackerNano`.
"""

from __future__ import annotations

from pathlib import Path

import click
import cv2
import numpy as np

from edge_tld import Box, Frame, Result
from edge_tld.evaluation.clips import Selection
from edge_tld.evaluation.runner import Start, Update
from tools.compare_trackers import as_bgr

TEMPLATE_SIDE, SEARCH_SIDE, CELLS, STRIDE = 127, 255, 16, 16
CHANGE_PENALTY, WINDOW_SHARE, SIZE_RATE, LEAST_SIDE = 0.055, 0.455, 0.37, 10
WINDOW = np.outer(np.hanning(CELLS), np.hanning(CELLS)).ravel()
CELL_OFFSETS = (np.indices((CELLS, CELLS))[::-1].reshape(2, -1) - CELLS // 2) * STRIDE  # x and y


def nanotrack(backbone_file: Path, head_file: Path) -> Start:
    try:
        import onnxruntime
    except ImportError:
        raise click.UsageError("NanoTrack needs ONNX Runtime: pip install onnxruntime") from None

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    backbone, head = (onnxruntime.InferenceSession(path, options) for path in (backbone_file, head_file))
    first_view = cv2.dnn.readNet(str(backbone_file))  # ONNX Runtime holds the backbone to the search area's size

    def start(frame: Frame, selection: Selection, timestamp: float) -> Update:
        centre, size = np.array(selection.box.centre), np.array(selection.box[2:], float)
        padding = cv2.mean(as_bgr(frame))
        first_view.setInput(crop(as_bgr(frame), centre, TEMPLATE_SIDE / context_side(*size), TEMPLATE_SIDE, padding))
        template = first_view.forward()

        def update(frame: Frame, timestamp: float) -> Result:
            nonlocal centre, size
            zoom = TEMPLATE_SIDE / context_side(*size)
            (area,) = backbone.run(None, {"input": crop(as_bgr(frame), centre, zoom, SEARCH_SIDE, padding)})
            logits, edges = head.run(None, {"input1": template, "input2": area})
            shift, found_size, weight = best_cell(logits.reshape(2, -1), edges.reshape(4, -1), size * zoom)
            centre = (centre + shift / zoom).clip(0, frame.size)
            size = (size + SIZE_RATE * weight * (found_size / zoom - size)).clip(LEAST_SIDE, frame.size)
            return Result("tracking", Box.around(*centre.tolist(), *size.tolist()), confidence=np.nan)

        return update

    return start


def best_cell(logits: np.ndarray, edges: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Its box's offset and size, and its score. Boxes that are far off, or change the size or shape, count for less."""
    sizes = edges[:2] + edges[2:]
    ratios = [context_side(*sizes) / context_side(*size), sizes[0] / sizes[1] * size[1] / size[0]]
    change = np.exp(np.abs(np.log(ratios)).sum(axis=0))
    scores = np.exp(CHANGE_PENALTY * (1 - change)) / (1 + np.exp(logits[0] - logits[1]))
    best = np.argmax((1 - WINDOW_SHARE) * scores + WINDOW_SHARE * WINDOW)
    return CELL_OFFSETS[:, best] + (edges[2:, best] - edges[:2, best]) / 2, sizes[:, best], float(scores[best])


def context_side(width, height):
    margin = (width + height) / 2
    return np.sqrt((width + margin) * (height + margin))


def crop(picture: np.ndarray, centre: np.ndarray, zoom: float, side: int, padding: tuple[float, ...]) -> np.ndarray:
    matrix = np.column_stack([zoom * np.eye(2), (side - 1) / 2 - zoom * (centre - 0.5)])
    return cv2.dnn.blobFromImage(cv2.warpAffine(picture, matrix, (side, side), borderValue=padding), swapRB=True)
