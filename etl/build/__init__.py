"""Turns the loaded tables into the derived ones. `runner.py` is the place to start."""
