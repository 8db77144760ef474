"""Fills a scope from the statements that declare things."""

from collections.abc import Callable
from string import ascii_lowercase

from .scopes import Binding, DerivedType, Generic, Scope, StatementFunction, Symbol, Use
from .source import Source
from .trees import Node, descendants, kind, listed, name_of, names_in

UNITS = {
    "Module": "module",
    "Main_Program": "program",
    "Main_Program0": "program",
    "Subroutine_Subprogram": "subroutine",
    "Function_Subprogram": "function",
    "Block_Construct": "block",
}


def read_scope(node: Node, source: Source, parent: Scope | None = None) -> Scope:
    head = node.children[0]
    has_name = kind(node) not in ("Main_Program0", "Block_Construct")
    name = name_of(head.children[1]) if has_name else "main"
    scope = Scope(UNITS[kind(node)], name, node, source, parent)
    if scope.kind in ("subroutine", "function"):
        _heading(scope, head)
    for part in node.children[:-1]:
        if kind(part) == "Specification_Part":
            _specifications(scope, part)
        elif kind(part) == "Execution_Part":
            scope.statements += part.children
            _specifications(scope, part)  # DATA may stand among the statements
        elif kind(part).endswith("Subprogram_Part"):
            for inner in (child for child in part.children if kind(child) in UNITS):
                procedure = read_scope(inner, source, scope)
                # A generic name may also be that of one of its procedures.
                hidden = isinstance(scope.names.get(procedure.name), Generic)
                scope.names[procedure.name + " " * hidden] = procedure
        elif scope.kind == "block" and part is not head:
            scope.statements.append(part)
    return scope


def _heading(scope: Scope, head: Node) -> None:
    prefix, _, dummies, suffix = head.children
    scope.dummies = [name_of(dummy) for dummy in listed(dummies)]
    for dummy in scope.dummies:
        scope.symbol(dummy)
    if scope.kind == "function":
        scope.result = name_of(suffix.children[0]) if kind(suffix) == "Suffix" else scope.name
        scope.symbol(scope.result)
    for word in prefix.children if prefix else ():
        if kind(word) == "Prefix_Spec":
            scope.attributes.add(name_of(word))
        else:
            scope.symbol(scope.result).type = word


def _specifications(scope: Scope, part: Node) -> None:
    for node in part.children:
        if handler := _HANDLERS.get(kind(node)):
            handler(scope, node)


def _entities(scope: Scope, node: Node, symbol_for: Callable[[str], Symbol]) -> None:
    type_, attributes, entities = node.children
    for entity in listed(entities):
        name, shape, length, initial = entity.children
        symbol = symbol_for(name_of(name))
        symbol.type, symbol.length = type_, length
        for attribute in listed(attributes):
            if kind(attribute).startswith("Dimension"):
                symbol.shape = attribute.children[1]
            elif kind(attribute) == "Access_Spec" and kind(node) == "Type_Declaration_Stmt":
                scope.is_private[symbol.name] = name_of(attribute) == "private"
            else:
                symbol.attributes.add(name_of(attribute).replace(" ", ""))
        symbol.shape = shape or symbol.shape
        if initial:
            symbol.initial = initial.children[1]
            symbol.attributes.add("save")


def _use(scope: Scope, node: Node) -> None:
    _, _, module, only, items = node.children
    renames = {}
    for item in listed(items):
        local, remote = item.children[1:] if kind(item) == "Rename" else (item, item)
        renames[name_of(local)] = name_of(remote)
    scope.uses.append(Use(name_of(module), renames, "ONLY" in only.upper()))


def _implicit(scope: Scope, node: Node) -> None:
    if isinstance(node.children[0], str):
        scope.has_implicit_none = True
        return
    for rule in listed(node.children[0]):
        for letters in listed(rule.children[1]):
            first, last = letters.children
            for letter in ascii_lowercase:
                if first.lower() <= letter <= (last or first).lower():
                    scope.implicit[letter] = rule.children[0]


def _access(scope: Scope, node: Node) -> None:
    word, names = node.children
    for name in [name_of(item) for item in listed(names)] or [""]:
        scope.is_private[name] = word.upper() == "PRIVATE"


def _parameters(scope: Scope, node: Node) -> None:
    for definition in listed(node.children[1]):
        symbol = scope.symbol(name_of(definition.children[0]))
        symbol.initial = definition.children[1]
        symbol.attributes.add("parameter")


def _declare(scope: Scope, item: Node, attribute: str) -> None:
    """An item is a name, or a name with a shape."""
    parts: Node = [item] if kind(item) == "Name" else getattr(item, "children", item)
    if kind(parts[0]) == "Name":
        symbol = scope.symbol(name_of(parts[0]))
        symbol.attributes.add(attribute)
        symbol.shape = parts[1] if len(parts) > 1 and parts[1] else symbol.shape


def _attribute(scope: Scope, node: Node) -> None:
    attribute = kind(node).removesuffix("_Stmt").lower()
    if attribute == "intent":
        attribute = f"intent({name_of(node.children[0]).replace(' ', '')})"
    items = node.children[-1]
    if items is None:
        scope.attributes.add(attribute)
    for item in items if isinstance(items, list) else listed(items):
        _declare(scope, item, attribute)


def _common(scope: Scope, node: Node) -> None:
    for block, objects in node.children[0]:
        for item in listed(objects):
            _declare(scope, item, "save")
            name = item if kind(item) == "Name" else item.children[0]
            scope.symbol(name_of(name)).common = name_of(f"/{block}/ {objects}")


def _mark(scope: Scope, names: set[str], attribute: str) -> None:
    for name in names:
        if name in scope.names or not any(host.has_implicit_none for host in scope.hosts()):
            scope.symbol(name).attributes.add(attribute)


def _data(scope: Scope, node: Node) -> None:
    """The values are kept if they go to scalars, one each, or all to one whole array."""
    for objects, values in (map(listed, group.children) for group in node.children):
        _mark(scope, names_in(objects), "save")
        if any(kind(item) == "Data_Stmt_Value" for item in values):
            continue
        symbols = [scope.symbol(name_of(item)) for item in objects if kind(item) == "Name"]
        if len(symbols) == len(objects) == 1 and symbols[0].shape:
            symbols[0].initial = values
        elif len(symbols) == len(objects) == len(values):
            for symbol, value in zip(symbols, values, strict=True):
                symbol.initial = value


def _derived_type(scope: Scope, node: Node) -> None:
    attributes, name, _ = node.children[0].children
    derived = scope.names[name_of(name)] = DerivedType(name_of(name), scope)
    for attribute in listed(attributes):
        if kind(attribute) == "Access_Spec":
            scope.is_private[derived.name] = name_of(attribute) == "private"
        elif name_of(attribute) == "abstract":
            derived.is_abstract = True
        elif attribute.children[0] == "EXTENDS":
            derived.parent = name_of(attribute.children[1])
    hidden = any(kind(part) == "Private_Components_Stmt" for part in node.children)

    def component(name: str) -> Symbol:
        return derived.components.setdefault(name, Symbol(name, scope))

    for part in descendants(node):
        if kind(part) == "Data_Component_Def_Stmt":
            _entities(scope, part, component)
        elif kind(part) == "Specific_Binding":
            _binding(derived, part)
        elif kind(part) == "Generic_Binding":
            specifics = derived.generics.setdefault(name_of(part.children[1]), [])
            specifics += map(name_of, listed(part.children[2]))
    for symbol in derived.components.values():
        if hidden and "public" not in symbol.attributes:
            symbol.attributes.add("private")


def _binding(derived: DerivedType, node: Node) -> None:
    _, attributes, _, name, procedure = node.children
    passed_to: str | None = ""
    for attribute in listed(attributes):
        if kind(attribute) == "Binding_PASS_Arg_Name":
            passed_to = name_of(attribute.children[1])
        elif name_of(attribute) == "nopass":
            passed_to = None
    derived.bindings[name_of(name)] = Binding(name_of(procedure or name), passed_to)


def _interface(scope: Scope, node: Node) -> None:
    specifics: list[str] = []
    for part in node.children[1:-1]:
        if kind(part) == "Procedure_Stmt":
            specifics += map(name_of, listed(part.children[0]))
        else:
            specifics.append(name_of(part.children[0].children[1]))
            scope.symbol(specifics[-1]).attributes.add("external")
    name = node.children[0].children[0]
    if kind(name) == "Name" and not isinstance(scope.names.get(name_of(name)), DerivedType):
        scope.names[name_of(name)] = Generic(scope, specifics)
    elif kind(name) == "Generic_Spec" and name.children[0] == "ASSIGNMENT":
        scope.names["assignment(=)"] = Generic(scope, specifics)


def define_statement_function(scope: Scope, name: str, dummies: Node, value: Node) -> None:
    dummy_names = [name_of(dummy) for dummy in listed(dummies)]
    scope.names[name] = StatementFunction(scope.symbol(name), dummy_names, value)


_HANDLERS: dict[str, Callable[[Scope, Node], None]] = {
    "Implicit_Part": _specifications,
    "Type_Declaration_Stmt": lambda scope, node: _entities(scope, node, scope.symbol),
    "Use_Stmt": _use,
    "Implicit_Stmt": _implicit,
    "Access_Stmt": _access,
    "Parameter_Stmt": _parameters,
    "Common_Stmt": _common,
    "Derived_Type_Def": _derived_type,
    "Interface_Block": _interface,
    "Data_Stmt": _data,
    "Equivalence_Stmt": lambda scope, node: _mark(scope, names_in(node), "equivalence"),
    "Namelist_Stmt": lambda scope, node: _mark(scope, names_in(node), "save"),
    **{
        f"{word}_Stmt": _attribute
        for word in (
            *("Dimension", "Intent", "Optional", "Save", "External", "Allocatable", "Pointer"),
            *("Target", "Value", "Volatile"),
        )
    },
}
