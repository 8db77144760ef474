"""Writes a scheduled part as a stencil program in JSON, and as the Fortran that calls it."""
