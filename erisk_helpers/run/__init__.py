"""The run folder, and what is stored in it. `run.py` is the way in."""
