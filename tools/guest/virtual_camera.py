"""What picamera2 needs in order to accept libcamera's virtual camera. The guest's copy of picamera2 imports this."""

import sys
from unittest.mock import MagicMock

sys.modules["kms"] = MagicMock()  # for previews, and packaged only for the Pi


def adapt(picamera2_class):
    from picamera2.allocators import LibcameraAllocator

    construct = picamera2_class.__init__

    def construct_with_libcamera_buffers(self, *args, **kwargs):
        construct(self, *args, **kwargs)
        self.allocator = LibcameraAllocator(self.camera)

    picamera2_class.__init__ = construct_with_libcamera_buffers
    # There is no sensor behind it, so it has no raw modes to list.
    picamera2_class._get_raw_modes = lambda self: [{"format": "YUV420", "size": (640, 480)}]
    picamera2_class.sensor_modes = ({"format": "YUV420"},)
