"""Checks turn summaries, a reference and recent history into findings. They do no I/O."""
