"""All the Fortran that the translator can see, and what a name means in a scope.

A module that the given files use but do not define is looked for in the folders of -I, and beside
those files.
"""

import re
from functools import cached_property
from pathlib import Path

from .declarations import UNITS, define_statement_function, read_scope
from .scopes import Definition, DerivedType, Missing, Scope, Symbol
from .source import SUFFIXES, Options, Source, read_text
from .trees import kind, listed, name_of

_INTRINSIC_MODULES = Path(__file__).with_name("intrinsic_modules.f90")


class Library:
    def __init__(self, paths: list[Path], options: Options) -> None:
        self.options = options
        self.modules: dict[str, Scope] = {}
        self.externals: dict[str, Scope] = {}
        self.units: list[Scope] = []  # the outermost scopes of the given files
        self.sources: list[Source] = []  # all that have been read
        self._paths = paths
        self._prepared: set[Scope] = set()
        for path in paths:
            self.units += self._read(path)
        self.given = list(self.sources)

    def files_read(self) -> list[str]:
        names = (line.file for source in self.sources for line in source.lines)
        return [name for name in dict.fromkeys(names) if Path(name).is_file()]

    def routines(self) -> list[Scope]:
        """The programs and procedures of the given files."""
        found = list(self.units)
        for scope in found:
            found += scope.procedures()
        return [scope for scope in found if scope.kind != "module"]

    def find(self, scope: Scope, name: str) -> Definition | None:
        doubt = None
        for host in scope.hosts():
            found = self._visible(host, name, set())
            if isinstance(found, Missing) and not any(name in use.renames for use in host.uses):
                doubt = doubt or found
            elif found:
                return found
        return doubt

    def parent_of(self, derived: DerivedType) -> DerivedType | None:
        found = derived.parent and self.find(derived.scope, derived.parent)
        return found if isinstance(found, DerivedType) else None

    def lineage(self, derived: DerivedType) -> list[DerivedType]:
        parent = self.parent_of(derived)
        return [derived, *self.lineage(parent)] if parent else [derived]

    def prepare(self, scope: Scope) -> None:
        """Takes out the statement functions, which fparser gives as the first assignments."""
        if scope in self._prepared:
            return
        self._prepared.add(scope)
        if scope.parent:
            self.prepare(scope.parent)
        while scope.statements and self._took_declaration(scope):
            del scope.statements[0]

    def _took_declaration(self, scope: Scope) -> bool:
        node = scope.statements[0]
        if kind(node) != "Assignment_Stmt" or kind(node.children[0]) != "Part_Ref":
            return False
        name, dummies = node.children[0].children
        found = self.find(scope, name_of(name))
        is_scalar = isinstance(found, Symbol) and found.scope is scope and not found.shape
        if (found is None or is_scalar) and all(kind(d) == "Name" for d in listed(dummies)):
            define_statement_function(scope, name_of(name), dummies, node.children[2])
            return True
        return False

    def _visible(self, scope: Scope, name: str, seen: set[Scope]) -> Definition | None:
        if name in scope.names:
            return scope.names[name]
        doubt: Definition | None = None
        for use in scope.uses:
            if name not in use.renames and (use.only or name in use.renames.values()):
                continue
            remote = use.renames.get(name, name)
            module = self._module(use.module)
            if module is None:
                doubt = Missing(use.module)
            elif module not in seen and module.exports(remote):
                found = self._visible(module, remote, seen | {scope})
                if found and not isinstance(found, Missing):
                    return found
                doubt = doubt or found
        return doubt

    def _module(self, name: str) -> Scope | None:
        if name not in self.modules and name in self._module_files:
            self._read(self._module_files.pop(name))
        return self.modules.get(name)

    @cached_property
    def _module_files(self) -> dict[str, Path]:
        folders = [*self.options.includes, *(path.parent for path in self._paths)]
        paths = [path for folder in dict.fromkeys(folders) for path in sorted(folder.glob("*"))]
        files: dict[str, Path] = {}
        for path in [*paths, _INTRINSIC_MODULES]:
            if path.suffix.lower() in SUFFIXES and path.is_file():
                for name in re.findall(r"(?im)^\s*module\s+(\w+)\s*(?:[!;].*)?$", read_text(path)):
                    files.setdefault(name.lower(), path)
        return files

    def _read(self, path: Path) -> list[Scope]:
        source = Source(path, self.options)
        self.sources.append(source)
        nodes = source.tree.children if source.tree else []
        units = [read_scope(node, source) for node in nodes if kind(node) in UNITS]
        for unit in units:
            (self.modules if unit.kind == "module" else self.externals).setdefault(unit.name, unit)
        return units
