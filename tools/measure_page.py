"""What the web page costs a 30 Hz loop, by frame size and zoom: figures in docs/benchmarks.md.

Run `python tools/measure_page.py`. The browser's stand-in is another process, and times are processor time.
"""

import json
import multiprocessing
import time

import cv2
import numpy as np
import psutil
from websockets.sync.client import connect

from edge_tld import Frame
from edge_tld.report import Report
from edge_tld.service.web.page import WebPage
from edge_tld.settings.web import WebSettings
from edge_tld.sources.scene import Scene

SECONDS, RATE = 5, 30
TOKEN = "only-for-this-measurement"
FRAMES = [((640, 480), "i420"), ((1280, 720), "bgr"), ((3840, 2160), "i420"), ((3840, 2160), "bgr")]


def watch(link, zoom):
    with connect(f"{link.partition('#')[0].replace('http', 'ws')}live", proxy=None) as page:
        page.send(json.dumps({"token": TOKEN}))
        region, showing = [0.5 - 0.5 / zoom] * 2 + [1 / zoom] * 2, None
        while True:
            page.send(json.dumps({"command": "next", "region": region, "showing": showing}))
            picture = next(message for message in page if isinstance(message, bytes))
            showing = json.loads(picture.partition(b"\n")[0])["time"]


def measure(size, kind, zoom):
    bgr = cv2.resize(Scene().frame(0), size)
    frame = Frame(bgr) if kind == "bgr" else Frame.i420(cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420), size)
    memory = psutil.Process().memory_info().rss
    page = WebPage(WebSettings(token=TOKEN).model_copy(update={"port": 0}), lambda command: None, dict)
    while not page.links:
        time.sleep(0.01)
    viewer = multiprocessing.get_context("spawn").Process(target=watch, args=(page.links[0], zoom))
    viewer.start()
    while not page.watched:
        time.sleep(0.01)

    costs, started, elsewhere = [], time.monotonic(), time.process_time() - time.thread_time()
    for index in range(SECONDS * RATE):
        time.sleep(max(started + index / RATE - time.monotonic(), 0))
        now, before = time.monotonic(), time.thread_time()
        page.show(frame, Report(run=1, seq=index, time=now, captured=now, target=0, state="idle", frame_size=size))
        costs.append(1000 * (time.thread_time() - before))
    elsewhere = time.process_time() - time.thread_time() - elsewhere
    memory = psutil.Process().memory_info().rss - memory
    viewer.kill()
    page.close()
    print(
        f"| {size[0]}x{size[1]} {kind} | {zoom} | {page.health().sent / SECONDS:.0f} | {np.mean(costs):.2f} "
        f"| {max(costs):.1f} | {elsewhere / SECONDS:.1%} | {memory / 1e6:.0f} |"
    )


if __name__ == "__main__":
    print("| Frame | Zoom | Pictures a second | Loop, mean ms | Loop, worst ms | Other threads | Added MB |")
    for size, kind in FRAMES:
        for zoom in (1, 8):
            trial = multiprocessing.get_context("spawn").Process(target=measure, args=(size, kind, zoom))
            trial.start()
            trial.join()
