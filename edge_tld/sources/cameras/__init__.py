"""Cameras and streams. Each is one connection; `edge_tld.sources.live` keeps one open."""
