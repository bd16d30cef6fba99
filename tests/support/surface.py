"""Describes the public surface, and tells what a change to it would break for a caller.

Each `*_breaks` takes what was released and what there is now, and yields a message for each break.
"""

import re
from inspect import Parameter, signature
from pathlib import Path

import click

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
# Each takes whatever those before it take. A path is text.
_TYPES = ["nothing", "int", "float", "text"]


def parameters_of(function):
    """Without `self`, and with the default that a dataclass's factory makes."""
    fields = getattr(function, "__dataclass_fields__", {})
    return [
        p.replace(default=fields[name].default_factory()) if repr(p.default) == "<factory>" else p
        for name, p in signature(function).parameters.items()
        if name != "self"
    ]


def parameters_from(text):
    return parameters_of(eval(f"lambda {text}: None"))


def signature_breaks(released, now):
    by_name = {p.name: p for p in now}
    positions = [p.name for p in now if p.kind in _POSITIONAL]
    for position, old in enumerate(released):
        if old.kind in _VARIADIC:
            if not any(p.kind == old.kind for p in now):
                yield f"{old} is gone"
        elif not (new := by_name.pop(old.name, None)):
            yield f"{old.name} is gone"
        elif new.kind not in (old.kind, Parameter.POSITIONAL_OR_KEYWORD):
            yield f"{old.name} is now {new.kind.description}"
        elif old.kind in _POSITIONAL and positions.index(old.name) != position:
            yield f"{old.name} has moved"
        elif old.default is not Parameter.empty and new.default != old.default:
            yield f"{old.name} has another default"
    for new in by_name.values():
        if new.default is Parameter.empty and new.kind not in _VARIADIC:
            yield f"{new.name} is newly required"


def commands_of(app):
    """By command, each flag under all its spellings, and each argument under its position."""

    def walk(path, command):
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        flags = [p for p in command.params if p.param_type_name == "option"]
        named = {f"argument {n}": p for n, p in enumerate(arguments, 1)}
        named |= {" ".join(p.opts + p.secondary_opts): p for p in flags}
        yield path, {name: _flag(p) for name, p in named.items()}
        for name, inner in getattr(command, "commands", {}).items():
            yield from walk(f"{path} {name}", inner)

    return dict(walk("dragoman", app))


def _flag(parameter):
    kind, default = parameter.type, parameter.to_info_dict()["default"]
    takes = "text"
    if isinstance(kind, click.types.IntParamType):
        takes = "int"
    elif isinstance(kind, click.types.FloatParamType):
        takes = "float"
    described = {
        "takes": "nothing" if getattr(parameter, "is_flag", False) else takes,
        "values": parameter.nargs if parameter.nargs > 1 else None,
        "repeats": parameter.multiple or parameter.nargs == -1,
        "required": parameter.required,
        "default": str(default) if isinstance(default, Path) else default,
        "min": getattr(kind, "min", None),
        "max": getattr(kind, "max", None),
        "variable": parameter.envvar,
    }
    return {k: v for k, v in described.items() if v is not None and v is not False}


def command_breaks(released, now):
    before, after = _by_spelling(released), _by_spelling(now)
    for name, old in before.items():
        if name in after:
            yield from (f"{name} {message}" for message in _flag_breaks(old, after[name]))
        else:
            yield f"{name} is gone"
    for names, new in now.items():
        olds = [before[name] for name in _by_spelling({names: new}) if name in before]
        if new.get("required") and not any(old.get("required") for old in olds):
            yield f"{names} is newly required"


def _by_spelling(flags):
    return {
        name: flag
        for names, flag in flags.items()
        for name in (names.split() if names.startswith("-") else [names])
    }


def _flag_breaks(old, new):
    accepted = ["nothing"] if old["takes"] == "nothing" else _TYPES[_TYPES.index(old["takes"]) :]
    if new["takes"] not in accepted or new.get("values") != old.get("values"):
        yield "takes other values"
    if old.get("repeats") and not new.get("repeats"):
        yield "no longer repeats"
    if not old.get("required") and _listed(new.get("default")) != _listed(old.get("default")):
        yield "has another default"
    if ("min" in new and new["min"] > old.get("min", float("-inf"))) or (
        "max" in new and new["max"] < old.get("max", float("inf"))
    ):
        yield "has a narrower range"
    if "variable" in old and old["variable"] not in _listed(new.get("variable")):
        yield f"no longer reads {old['variable']}"


def _listed(value):
    """A flag that has come to repeat holds its old default in a list."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def routes_of(openapi):
    """By method and path. A client cannot see what a path's parameters are called."""
    return {
        f"{method.upper()} {re.sub(r'{[^}]*}', '{id}', path)}": _route(operation)
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
        if not path.startswith(("/page", "/static"))
    }


def _route(operation):
    bodies = operation.get("requestBody", {}).get("content", {})
    query = [p for p in operation.get("parameters", []) if p["in"] == "query"]
    fields = [(p["name"], p["required"], p["schema"]) for p in query]
    fields += [field for body in list(bodies.values())[:1] for field in _fields(body["schema"])]
    described = {
        "body": [content_type.partition("/")[2] for content_type in bodies],
        "required": [name for name, required, _ in fields if required],
        "optional": [name for name, required, _ in fields if not required],
        # A client cannot tell one empty default from another.
        "defaults": {name: s["default"] for name, _, s in fields if s.get("default")},
        "choices": {name: s["enum"] for name, _, s in fields if "enum" in s},
    }
    return {key: value for key, value in described.items() if value}


def _fields(schema, prefix=""):
    """Those of the objects in a list go by a dotted name."""
    for name, inner in schema.get("properties", {}).items():
        yield prefix + name, name in schema.get("required", []), inner
        for variant in inner.get("anyOf", [inner]):
            yield from _fields(variant.get("items", {}), f"{prefix}{name}.")


def route_breaks(released, now):
    required, optional = released.get("required", []), released.get("optional", [])
    for name in required + optional:
        if name not in now.get("required", []) + now.get("optional", []):
            yield f"{name} is gone"
    for name in now.get("required", []):
        # A new list of objects may demand what it likes of them.
        holder = name.rpartition(".")[0]
        if name not in required and (not holder or holder in required + optional):
            yield f"{name} is newly required"
    for name in optional:
        if now.get("defaults", {}).get(name) != released.get("defaults", {}).get(name):
            yield f"{name} has another default"
    for name, choices in now.get("choices", {}).items():
        old = released.get("choices", {}).get(name)
        if name in required + optional and not (old and set(old) <= set(choices)):
            yield f"{name} has fewer choices"
    for body in released.get("body", []):
        if body not in now.get("body", []):
            yield f"a body of {body} is no longer taken"
