"""Builds Click's commands from the signatures of functions.

A parameter is either `Annotated[T, Option(...)]`, `Annotated[T, Argument(...)]`, or a dataclass
whose fields are annotated so. The dataclass is a group of flags that several commands share.
"""

import dataclasses
import inspect
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import click

from dragoman.errors import InputError


class Option:
    """A flag. With no `names`, it is called after its parameter. `settings` go to Click.

    A bool is a switch, a list may be repeated, and a tuple takes several values at once.
    """

    def __init__(
        self, *names: str, min: float | None = None, max: float | None = None, **settings: Any
    ) -> None:
        self.names, self.min, self.max, self.settings = names, min, max, settings

    def build(self, name: str, kind: Any, **default: Any) -> click.Parameter:
        switch: dict[str, Any] = {"is_flag": True} if kind is bool else {}
        return click.Option(
            [*(self.names or [f"--{name.replace('_', '-')}"]), name],
            type=_click_type(kind, self.min, self.max),
            multiple=get_origin(kind) is list,
            show_default=True,
            show_envvar=True,
            **default,
            **switch,
            **self.settings,
        )


class Argument:
    """A positional argument. A list takes all that are left. `settings` go to Click."""

    def __init__(self, **settings: Any) -> None:
        self.settings = settings

    def build(self, name: str, kind: Any, **default: Any) -> click.Parameter:
        nargs = -1 if get_origin(kind) is list else 1
        return click.Argument(
            [name], type=_click_type(kind), nargs=nargs, **default, **self.settings
        )


class Command(click.Command):
    def __init__(self, function: Callable[..., None], name: str | None = None) -> None:
        super().__init__(
            name or function.__name__,
            callback=lambda **values: _call(function, values),
            params=_parameters(function),
            help=function.__doc__,
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click keeps only the last value of a repeated flag, which would drop a model, a file or
        a language in silence. A later number may still override an earlier one."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(given).items():
            if count > 1 and _takes_one_text(flag):
                raise InputError(
                    f"{' or '.join(flag.opts)} takes one value, and was given {count} times; "
                    "give it once"
                )
        return super().parse_args(ctx, args)


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # Click would sort them.

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)  # Click would print "Aborted!" and exit with 1.


class _FloatRange(click.FloatRange):
    """Click's own lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def _parameters(function: Callable[..., Any]) -> list[click.Parameter]:
    found = []
    for name, parameter in inspect.signature(function).parameters.items():
        if _is_group(parameter):
            found += _parameters(parameter.annotation)
            continue
        kind, declared = _declaration(parameter)
        if parameter.default is parameter.empty:
            found.append(declared.build(name, kind, required=True))
        else:
            found.append(declared.build(name, kind, default=parameter.default))
    return found


def _call(function: Callable[..., Any], values: dict[str, Any]) -> Any:
    """Calls a command, or makes a group of flags, with its share of the parsed values."""
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if _is_group(parameter):
            arguments[name] = _call(parameter.annotation, values)
        elif get_origin(_declaration(parameter)[0]) is list:
            arguments[name] = list(values[name]) or None
        else:
            arguments[name] = values[name]
    return function(**arguments)


def _is_group(parameter: inspect.Parameter) -> bool:
    return dataclasses.is_dataclass(parameter.annotation)


def _declaration(parameter: inspect.Parameter) -> tuple[Any, Option | Argument]:
    """The parameter's type without its `| None`, and what it is annotated with."""
    kind, declared = get_args(parameter.annotation)
    return get_args(kind)[0] if isinstance(kind, UnionType) else kind, declared


def _click_type(kind: Any, least: Any = None, most: Any = None) -> Any:
    if get_origin(kind) is list:
        [kind] = get_args(kind)
    if get_origin(kind) is tuple:
        return tuple(map(_click_type, get_args(kind)))
    if kind is Path:
        return click.Path(path_type=Path)
    if least is None and most is None:
        return kind
    return click.IntRange(least, most) if kind is int else _FloatRange(least, most)


def _takes_one_text(flag: click.Parameter) -> bool:
    is_text = flag.type is click.STRING or isinstance(flag.type, click.Path | click.Tuple)
    return is_text and not flag.multiple
