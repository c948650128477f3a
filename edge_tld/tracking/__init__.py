"""Frames in, results out: no I/O, threads, clocks or globals."""
