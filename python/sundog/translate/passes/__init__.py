"""Simplifications that hold for any mapping to a grid. `pipeline` lists them in order."""
