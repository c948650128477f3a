"""The loop that joins a source, the tracker and the links, and what keeps it running."""
