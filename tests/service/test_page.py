"""The web page's server, joined to the real loop."""

import json
import socket

from websockets.sync.client import connect

from edge_tld.tracking.box import Box
from tests.service.running import SCENE, wait_for


def test_a_box_drawn_on_the_page_is_applied_to_the_picture_that_it_showed(board):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (config := board.folder / "page.toml").write_text(f"[web]\nenabled = true\nport = {port}")
    board.start("--config", config)
    start = board.receiver.reports[0]["time"]
    wait_for(lambda: board.status()["links"][-1]["fault"] is None, "the page")

    def truth(seconds):
        return SCENE.truth(round(30 * (seconds - start)))

    def moves_on_from(seconds):
        boxes = [truth(seconds + step / 30) for step in range(45)]
        return all(boxes) and boxes[0].overlap(boxes[24]) < 0.3

    with connect(f"ws://127.0.0.1:{port}/live", origin=f"http://127.0.0.1:{port}", proxy=None) as page:
        page.send('{"token": ""}')

        def next_picture():
            page.send('{"command": "next"}')
            picture = next(message for message in page if isinstance(message, bytes))
            return json.loads(picture.partition(b"\n")[0])["seen_at"]

        seen_at = wait_for(lambda: moves_on_from(seconds := next_picture()) and seconds)
        wait_for(lambda: next_picture() > seen_at + 0.8)
        x, y, w, h = truth(seen_at)
        page.send(json.dumps({"command": "select", "box": [x / 640, y / 480, w / 640, h / 480], "seen_at": seen_at}))
        first = board.receiver.next("tracking", after=0)
    assert first["time"] > seen_at + 0.8
    assert Box(*first["box"]).overlap(truth(first["time"])) > 0.5
