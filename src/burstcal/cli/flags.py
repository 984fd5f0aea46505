"""Making a command from its Python function, where each option has its type, default and help."""

import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from cyclopts import Parameter

from burstcal.options import Reading
from burstcal.stored.project_files import project_folder

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Browser = Annotated[bool, Parameter(negative="--no-browser")]
Files = list[Path]
SIZE = Parameter(name=["--size", "-n"])


class _TypedReading(Reading):
    """It remembers which flags were typed, since a typed default undoes a project's option."""

    def __new__(cls, **typed: Any) -> "_TypedReading":
        made = super().__new__(cls)
        vars(made)["typed"] = typed
        return made


ReadingFlags = Annotated[_TypedReading | None, Parameter(name="*", group="Reading the survey")]


def command_of(
    function: Callable[..., Any],
    *,
    positional: Sequence[str] = (),
    required: Sequence[str] = (),
    required_with_files: Sequence[str] = (),
    show: Callable[[Any, dict[str, Any]], None] = lambda result, arguments: print(result),
    **types: Any,
) -> Callable[..., None]:
    """`types` are for the parameters that take less on a command line than in Python.

    That of a `**group` is its dataclass in `options.py`, whose fields become flags.
    """
    parameters, groups = [], []
    for each in inspect.signature(function).parameters.values():
        kind, default = types.get(each.name, each.annotation), each.default
        if each.kind is each.VAR_KEYWORD:
            groups.append(each.name)
            default = None if kind is ReadingFlags else get_args(kind)[0]()
        elif each.name in required:
            default = each.empty
        elif get_origin(kind) is tuple and not isinstance(default, tuple):
            default = (default,)
        place = each.POSITIONAL_ONLY if each.name in positional else each.KEYWORD_ONLY
        parameters.append(inspect.Parameter(each.name, place, default=default, annotation=kind))
    signature = inspect.Signature(sorted(parameters, key=_place))

    def command(*arguments: Any, **keywords: Any) -> None:
        bound = signature.bind(*arguments, **keywords)
        # Only what was typed is passed on, since a project has options of its own.
        typed = dict(bound.arguments)
        for group in (typed.pop(name) for name in groups if name in typed):
            typed |= _typed_in(group)
        for name in required_with_files:
            if name not in typed and not project_folder(first := arguments[0]):
                given = " ".join(map(str, first if isinstance(first, list) else [first]))
                print(f"Error: {given} is no project, so --{name} is required.", file=sys.stderr)
                sys.exit(2)
        bound.apply_defaults()
        show(function(**typed), dict(bound.arguments) | typed)

    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    command.__dict__["__signature__"] = signature
    return command


def _typed_in(group: object) -> dict[str, Any]:
    if isinstance(group, _TypedReading):
        return dict(vars(group)["typed"])
    return {n: value for n, value in vars(group).items() if value != getattr(type(group), n)}


def _place(parameter: inspect.Parameter) -> tuple[int, bool]:
    return parameter.kind, parameter.default is not parameter.empty
