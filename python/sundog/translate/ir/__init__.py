"""The intermediate representation: scalar expressions, in loops that run in order."""
