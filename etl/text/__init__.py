"""Pure text functions: Arrow batches of notes in, Arrow tables out. `reader.py` shows the order of the passes.

Python looks at each distinct word once. Everything done per token is a compiled kernel.
"""
