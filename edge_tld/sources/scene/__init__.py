"""A generated aerial scene with known truth, for the demo, the profiler and tests."""

from edge_tld.sources.scene.flight import Scene

__all__ = ["Scene"]
