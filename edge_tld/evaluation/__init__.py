"""Runs trackers over benchmark sequences, and measures them as the papers and the benchmarks do."""
