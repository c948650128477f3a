"""The far ends of links: a UDP socket on loopback, and a pseudo-terminal."""

import os
import select
import socket
import termios
import tty
from functools import reduce

from tests.links.reports import DEADLINE, wait_for


def sentence(body):
    return f"${body}*{reduce(lambda total, letter: total ^ ord(letter), body, 0):02X}\r\n".encode()


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class UdpEnd:
    def __init__(self, port=0):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", port))
        self.socket.settimeout(DEADLINE)
        self.url = f"udp://127.0.0.1:{self.socket.getsockname()[1]}"
        self.sender = None

    def receive(self):
        data, self.sender = self.socket.recvfrom(4096)
        return data

    def waiting(self):
        datagrams = []
        while select.select([self.socket], [], [], 0)[0]:
            datagrams.append(self.receive())
        return datagrams

    def send(self, data):
        self.socket.sendto(data, self.sender)

    def close(self):
        self.socket.close()


class SerialEnd:
    """Like a USB adapter, it has a steady name that comes and goes with the plug."""

    def __init__(self, path):
        self.path = path
        self.url = f"serial://{path}"
        self.plug()

    def plug(self):
        self._wire, self._port = os.openpty()
        tty.setraw(self._port)
        self._unfinished = b""
        self.path.symlink_to(os.ttyname(self._port))

    def close(self):
        if self.path.is_symlink():
            self.path.unlink()
            os.close(self._wire)
            os.close(self._port)

    def block(self):
        termios.tcflow(self._port, termios.TCOOFF)

    def unblock(self):
        termios.tcflow(self._port, termios.TCOON)

    def waiting(self):
        pieces = []
        while select.select([self._wire], [], [], 0)[0]:
            pieces.append(os.read(self._wire, 4096))
        return pieces

    def lines(self):
        *lines, self._unfinished = (self._unfinished + b"".join(self.waiting())).split(b"\n")
        return [line + b"\n" for line in lines]

    def line_where(self, condition):
        return wait_for(lambda: next(filter(condition, self.lines()), None))

    def send(self, data):
        os.write(self._wire, data)
