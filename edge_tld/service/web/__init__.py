"""A page for a phone or laptop: the live picture, choosing a target, and the health figures."""
