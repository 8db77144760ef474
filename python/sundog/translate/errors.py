"""Places in the Fortran source, and the refusals that name them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Place:
    """A statement's first line. `position` is its line number after preprocessing."""

    file: str
    line: int
    text: str = ""
    position: int = 0
    caller: Place | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def outermost(self) -> Place:
        """The statement of the translated routine from which this one was inlined."""
        return self.caller.outermost() if self.caller else self


class RefusalError(Exception):
    """What cannot be translated. If it is raised without a place, it gets its statement's."""

    def __init__(self, reason: str, place: Place | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.place = place

    def message(self) -> str:
        if not self.place:
            return f"sundog-translate: {self.reason}"
        lines = [f"{self.place}: error: {self.reason}"]
        if self.place.text:
            lines.append(f"    {self.place.text}")
        caller = self.place.caller
        while caller:
            lines.append(f"{caller}: note: called here")
            caller = caller.caller
        return "\n".join(lines)


class HostOnlyError(RefusalError):
    """A statement such as WRITE. Between loop nests it stays in Fortran; inside one it cannot."""
