"""Times one call of the refiner on three engines, and says how much memory each adds. It needs onnx and onnxruntime.

--narrow holds our kernels and OpenCV to 128-bit vectors on x86, as on a board. ONNX Runtime has no such switch.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import psutil

from edge_tld import Tracker
from edge_tld.tracking.networks.refiner import Refiner
from edge_tld.tracking.snapshot import VIEW_SHAPE

ENGINES = ("numba", "opencv", "onnxruntime")
# Neither side has a fused multiply-add then, which a board does have.
NARROW = {
    "NUMBA_CPU_NAME": "x86-64-v2",
    "NUMBA_CPU_FEATURES": "+ssse3,+sse4.2",
    "OPENCV_CPU_DISABLE": "AVX,AVX2,FMA3,FP16,AVX512F,AVX512-SKX",
}


def export(path: Path) -> None:
    """The same layers for one crop, with the template's keys and values as constants, as the tracker holds them."""
    import torch

    from tools.train.networks import LEAST_COSINE, UNMATCHED, Refiner

    class OneCrop(Refiner):
        def forward(self, crop: torch.Tensor) -> torch.Tensor:
            features = self.stem(crop)
            keys = self.keys(features)
            weights = match(keys / (keys * keys).sum(1, keepdim=True).sqrt()).clamp(LEAST_COSINE, 1)
            for _ in range(4):
                weights = weights * weights
            values = read(weights)
            return self.head(self.body(torch.cat([features, values / (values[:, :1] + UNMATCHED)], 1)))

    match, read = (torch.nn.Conv2d(*sizes, 1, bias=False).requires_grad_(False) for sizes in ((16, 96), (96, 8)))
    torch.onnx.export(OneCrop().eval(), (torch.zeros(1, 6, 32, 32),), path, input_names=["crop"], dynamo=False)


def loaded(engine: str, path: Path) -> Callable[[], object]:
    random = np.random.default_rng(0)
    crop, view = (
        random.standard_normal((1, 6, 32, 32), np.float32),
        random.integers(256, size=VIEW_SHAPE, dtype=np.uint8),
    )
    if engine == "opencv":
        network = cv2.dnn.readNet(str(path))
        return lambda: (network.setInput(crop), network.forward())
    if engine == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options)
        return lambda: session.run(None, {"crop": crop})
    refiner = Refiner()
    template = refiner.template(view)
    return lambda: refiner.compare(refiner.describe(view), template)


def measure(engine: str, path: Path) -> None:
    cv2.setNumThreads(1)
    Tracker()  # our kernels and OpenCV are in the process whichever engine is chosen
    before, call, medians = psutil.Process().memory_info().rss, loaded(engine, path), []
    for pause, count in ((0, 1000), (1 / 30, 100)):
        seconds = []
        for _ in range(count):
            time.sleep(pause)
            began = time.process_time()
            call()
            seconds.append(time.process_time() - began)
        medians.append(1e3 * np.median(seconds))
    added = (psutil.Process().memory_info().rss - before) / 1e6
    print(f"{engine:<12} {medians[0]:.2f} ms back to back, {medians[1]:.2f} ms at 30 a second, {added:.0f} MB more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--narrow", action="store_true", help="with 128-bit vectors, and without ONNX Runtime")
    arguments = parser.parse_args()
    if child := arguments.child:
        return measure(child[0], Path(child[1]))
    with tempfile.TemporaryDirectory() as folder:
        export(path := Path(folder, "refiner.onnx"))
        environment = os.environ | (NARROW if arguments.narrow else {})
        subprocess.run(
            [sys.executable, "-c", "import edge_tld; edge_tld.Tracker()"], env=environment, check=True
        )  # compile
        for engine in ENGINES[:2] if arguments.narrow else ENGINES:
            subprocess.run([sys.executable, "-m", __spec__.name, "--child", engine, path], env=environment, check=True)


if __name__ == "__main__":
    main()
