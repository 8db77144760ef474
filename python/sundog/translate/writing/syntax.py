"""The nodes of a program in JSON, as docs/program.schema.json defines them."""

from typing import Any

from ..errors import Place

Json = Any


def node(kind: str, **members: Json) -> dict[str, Json]:
    return {"kind": kind} | {name: value for name, value in members.items() if value is not None}


def call(name: str, *arguments: Json) -> Json:
    return node("call", name=name, arguments=list(arguments))


def read(name: str, subscripts: list[Json]) -> Json:
    return node("read", value=name, subscripts=subscripts) if subscripts else name


def index(axis: str, value: Json) -> Json:
    return node("index", axis=axis, value=value)


def shape(name: str, axes: list[str]) -> Json:
    return node("shape", name=name, axes=axes)


def on(region: list[Json], body: list[Json]) -> Json:
    """Regions that enclose nothing but each other become one."""
    if len(body) == 1 and body[0]["kind"] == "on":
        slices = {part["axis"]: part for part in [*region, *body[0]["region"]]}
        if len(slices) == len(region) + len(body[0]["region"]):
            region, body = [slices[axis] for axis in sorted(slices)], body[0]["body"]
    narrow = [part for part in region if set(part) != {"kind", "axis"}]
    return node("on", region=narrow or region[:1], body=body)


def joined(block: list[Json]) -> list[Json]:
    """Makes one of equal regions that follow each other, unless they declare names."""
    result: list[Json] = []
    for statement in block:
        pair = (*result[-1:], statement)
        is_plain = len(pair) == 2 and all(
            one["kind"] == "on"
            and not any(s["kind"] in ("let", "temp", "scalar") for s in one["body"])
            for one in pair
        )
        if is_plain and pair[0]["region"] == statement["region"]:
            result[-1] = pair[0] | {"body": pair[0]["body"] + statement["body"]}
        else:
            result.append(statement)
    return result


def printable(text: str) -> str:
    """In plain ASCII, with no control characters or double quotes."""
    return "".join(c if " " <= c <= "~" else " " if c.isspace() else "?" for c in text).replace(
        '"', "'"
    )


def located(statement: Json, place: Place) -> Json:
    file = place.file.encode(errors="replace").decode()
    return statement | {"at": {"file": file, "line": place.line, "text": printable(place.text)}}
