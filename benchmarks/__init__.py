"""Benchmarks and replays. Run one with `python -m benchmarks.NAME`."""
