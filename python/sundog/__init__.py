"""Sundog, a task-graph runtime for stencil models."""
