"""What every public function does around its own work."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import is_dataclass
from functools import wraps
from typing import Any, Literal, ParamSpec, TypeVar, get_args, get_origin

from emtscope.core.errors import InputError
from emtscope.core.notes import warn_of
from emtscope.core.options import SHARED
from emtscope.core.origin import Origin, current_origin, recording
from emtscope.core.spelling import option

_P = ParamSpec("_P")
_R = TypeVar("_R")
_LISTS = (Sequence[str], Sequence[float])
named_columns: ContextVar[frozenset[str]] = ContextVar("named_columns", default=frozenset())
"""Whatever the options of the call under way could mean as a column. It chooses among a workbook's sheets."""


def public(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Check a function's keywords, document the shared ones, record its inputs, and warn of its result's cautions.

    A ``Literal`` option must have a listed value, and a ``Sequence[str]`` option may be one string. Called by another
    public function, it leaves the record and the warnings to that one.
    """
    signature = _with_options_named(inspect.signature(function))

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        signature.bind(*args, **kwargs)
        given: Any = {name: _checked(signature.parameters[name], value) for name, value in kwargs.items()}
        line = f"emtscope.{function.__name__}(…)"
        outermost = current_origin() is None
        token = named_columns.set(named_columns.get().union(_words(given.values())))
        try:
            with recording(Origin(line, line)) if outermost else nullcontext():
                result = function(*args, **given)
        finally:
            named_columns.reset(token)
        if outermost and is_dataclass(result):
            warn_of(getattr(result, "notes", ()), stacklevel=1)
        return result

    call.__signature__ = signature  # type: ignore[attr-defined]
    call.__doc__ = _with_options_described(inspect.getdoc(function) or "", signature.parameters)
    return call


def _with_options_named(signature: inspect.Signature) -> inspect.Signature:
    """Replace ``**options: Unpack[Options]`` by its keywords, so that ``help`` and editors show them."""
    parameters = list(signature.parameters.values())
    if parameters and parameters[-1].kind is inspect.Parameter.VAR_KEYWORD:
        (group,) = get_args(parameters.pop().annotation)
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=get_args(hint)[0])
            for name, hint in group.__annotations__.items()
        ]
    return signature.replace(parameters=parameters)


def _with_options_described(docstring: str, names: Iterable[str]) -> str:
    """End the section "Parameters" with the shared options that it does not describe itself."""
    own = set(", ".join(re.findall(r"(?m)^[\w, ]+$", docstring)).split(", "))
    shared = [f"\n{name}\n    {SHARED[name][1].text}" for name in names if name in SHARED and name not in own]
    return re.sub(r"(?=\n\nReturns\n)", lambda _: "".join(shared), docstring)


def _checked(parameter: inspect.Parameter, value: Any) -> Any:
    kinds = (parameter.annotation, *get_args(parameter.annotation))
    if value is None:
        return [] if parameter.annotation in _LISTS else None
    if parameter.annotation in _LISTS or parameter.annotation == Sequence[str] | None:
        return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    if choices and get_origin(parameter.annotation) is not Sequence and value not in choices:
        raise InputError(f"{option(parameter.name)} must be one of {', '.join(choices)}, not {value!r}.")
    if parameter.name == "seed" and value < 0:
        raise InputError(f"{option('seed')} must be 0 or more, not {value}.")
    return value


def _words(values: Iterable[object]) -> Iterator[str]:
    for value in values:
        for entry in value if isinstance(value, list | tuple) else [value]:
            if isinstance(entry, str):
                named = re.split("[!=<>]", entry)[0]
                yield from (entry, *re.split("[,()]", named), *re.split("[,():]", named))
