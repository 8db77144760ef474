"""Translates the routines that the user names, and collects the files to write."""

from dataclasses import dataclass, field

from .errors import RefusalError
from .ir.statements import Loop, Order, statements
from .marks import marked_lines, statements_between
from .parts import Division, Part
from .promotion import promote
from .reading.library import Library
from .reading.scopes import Scope
from .scheduling.axes import EXTRA
from .writing.directives import extent_of
from .writing.program import Program, write_program
from .writing.rewriting import Insertion, rewritten
from .writing.syntax import Json, node, printable
from .writing.wrapper import write_wrapper

_MOST_LEVELS_UNNOTED = 16


@dataclass
class Request:
    routines: list[str]
    lines: list[tuple[int, int]] = field(default_factory=list)
    exact_sums: bool = False
    fused: bool = False


@dataclass
class Translation:
    programs: dict[str, Json] = field(default_factory=dict)
    fortran: dict[str, str] = field(default_factory=dict)  # by the file's name
    notes: list[str] = field(default_factory=list)


def translate(library: Library, request: Request) -> Translation:
    result = Translation()
    insertions: dict[object, list[Insertion]] = {source: [] for source in library.given}
    for name, part in _named_parts(library, request, result.notes):
        numbered = (f"{name}_{n}" for n in range(2, len(result.programs) + 3))
        title = next(title for title in (name, *numbered) if title not in result.programs)
        program = _program_of(title, part, request)
        result.programs[title] = program.json
        result.notes += _notes_on(part)
        extent = extent_of(part.routine.source, part.span, part.inlined)
        wrapper = write_wrapper(title, program, extent, library.options.default_real)
        insertions[part.routine.source].append(Insertion(part.nodes, extent, wrapper))
    for source in library.given:
        result.fortran[source.path.name] = rewritten(source, insertions[source])
    result.notes = list(dict.fromkeys(result.notes))
    return result


def _named_parts(library: Library, request: Request, notes: list[str]) -> list[tuple[str, Part]]:
    routines = dict.fromkeys(_routine_named(library, name) for name in request.routines)
    divisions = [_divided(library, routine, request, notes) for routine in routines]
    named = [(division.routine.name, part) for division in divisions for part in division.parts]
    for division in divisions:
        routine = division.routine
        promoted = [] if request.lines or marked_lines(routine) else promote(division, notes)
        if not division.parts and not promoted:
            reason = (
                f"'{routine.name}' has no loops or array operations whose results are used. If it "
                "is a point kernel or an elemental procedure, also give the file that loops over it"
            )
            raise RefusalError(reason, routine.source.place(routine.node))
        for part in promoted:
            if not any(part.overlaps(other) for _, other in named):
                suffix = f"_in_{part.routine.name}" if division.parts else ""
                named.append((routine.name + suffix, part))
    return named


def _routine_named(library: Library, name: str) -> Scope:
    """MODULE.NAME tells apart two routines of one name."""
    routines = library.routines()
    owner, _, own = name.lower().rpartition(".")
    found = [r for r in routines if r.name == own and owner in ("", r.parent and r.parent.name)]
    if not found:
        known = ", ".join(routine.name for routine in routines) or "none"
        raise RefusalError(f"the files have no routine '{name}'; they have {known}")
    if len(found) > 1:
        places = " and ".join(str(routine.source.place(routine.node)) for routine in found)
        raise RefusalError(f"'{name}' is defined at {places}; name one as MODULE.{name}")
    return found[0]


def _divided(library: Library, routine: Scope, request: Request, notes: list[str]) -> Division:
    library.prepare(routine)
    division = Division(library, routine, request.exact_sums)
    marks = request.lines or marked_lines(routine)
    for nodes in [statements_between(routine, *lines) for lines in marks] or [routine.statements]:
        division.add(nodes)
    if division.kept and not division.parts:
        raise division.kept[0]
    for kept in division.kept:
        place = kept.place and kept.place.outermost()
        notes.append(f"{place}: note: this stays in Fortran: {kept.reason}")
    return division


def _program_of(title: str, part: Part, request: Request) -> Program:
    source = part.routine.source
    first, last = (source.place_at(position).line for position in part.span)
    origin = f"Translated from {part.routine.name}, lines {first} to {last} of {source.path.name}."
    usage = "A step is one call. The values of parameters and scalars here are only placeholders."
    comment = f"{printable(origin)}\n{usage}"
    program = write_program(title, comment, part.schedule, part.kernel.requirements)
    if request.fused:
        program.json["declarations"].insert(0, node("arithmetic", mode="fused"))
    return program


def _notes_on(part: Part) -> list[str]:
    """What the user would not expect of a translation that is right."""
    notes = [
        f"{one.place}: note: the original runs in the calls that get here: {one.reason}"
        for one in part.kernel.requirements
        if one.is_host_work
    ]
    loops = (s for s in statements(part.schedule.body) if isinstance(s, Loop))
    for loop in (loop for loop in loops if loop.order == Order.SERIAL):
        is_component = part.schedule.mapping.loops.get(loop.index) == EXTRA
        if (
            loop.index in loop.read
            and not is_component
            and not loop.has_at_most(_MOST_LEVELS_UNNOTED)
        ):
            notes.append(f"{loop.place}: note: this loop is written out, so it compiles slowly")
    return notes
