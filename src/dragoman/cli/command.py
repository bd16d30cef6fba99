"""What every command checks in its arguments."""

from collections import Counter
from typing import Any, get_args, get_type_hints

from typer.core import TyperCommand, TyperOption

from dragoman.errors import InputError


class Command(TyperCommand):
    """Typer keeps only the last value of a repeated flag, which would drop a model, a file or a
    language in silence. A later number may still override an earlier one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(given).items():
            if count > 1 and isinstance(flag, TyperOption) and self._takes_one_text(flag):
                raise InputError(
                    f"{' or '.join(flag.opts)} takes one value, and was given {count} times; "
                    "give it once"
                )
        return super().parse_args(ctx, args)

    def _takes_one_text(self, flag: TyperOption) -> bool:
        if flag.multiple or flag.is_flag:
            return False
        kind = get_type_hints(self.callback)[flag.name or ""]
        return not {int, float} & {kind, *get_args(kind)}
