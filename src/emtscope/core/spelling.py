"""Messages name an option once, and each front end spells it its own way: ``--units tpm`` or ``units='tpm'``."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
# The flags that are not their keyword with dashes.
_FLAGS = {"from_states": "--from", "event_values": "--event-value", "priors": "--prior"}
_OPPOSITES = {"single_cell": "--bulk"}


def flag(keyword: str, value: bool = True) -> str:
    """Give the flag of a keyword, or the one that turns it off."""
    dashed = keyword.replace("_", "-")
    return _FLAGS.get(keyword, f"--{dashed}") if value else _OPPOSITES.get(keyword, f"--no-{dashed}")


def option(keyword: str, value: object = None) -> str:
    """Spell an option by its Python keyword, alone or with a value or a placeholder such as ``"COLUMN"``."""
    if not _on_command_line.get():
        return f"{keyword}={'' if value is None else repr(value)}"
    if value is None or isinstance(value, bool):
        return flag(keyword, value is not False)
    return f"{flag(keyword)} {shlex.quote(','.join(map(str, value)) if isinstance(value, list) else str(value))}"


def either(command_line: str, python: str) -> str:
    """Choose the words for what the front ends do differently, such as the name of a command and its function."""
    return command_line if _on_command_line.get() else python


@contextmanager
def on_command_line() -> Iterator[None]:
    """Spell options as flags for a while."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)
