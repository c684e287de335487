"""Turning the fields of a settings class into a command's options, so that each is described once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, Optional, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Option

from forensic_cli.models.config import Record


def with_options(settings: type[Record], command: Callable[..., None]) -> Callable[..., None]:
    """Replace `command`'s ** parameter by an option per field. Those that the user leaves out arrive as None."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_option(field))
        for name, field in settings.model_fields.items()
    ]
    command.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return command


def _option(field: FieldInfo) -> Any:
    shown = False if field.default in (None, []) else {"True": "on"}.get(str(field.default), str(field.default))
    # The lists of choices would squeeze the help text into a sliver, so they go after it.
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    text = f"{field.description} One of: {', '.join(choices)}." if choices else field.description
    option = Option(help=text, metavar="NAME" if choices else None, show_default=shown, rich_help_panel=field.title)
    return Annotated[Optional[field.annotation], option]  # noqa: UP045 (the type is only known at run time)
