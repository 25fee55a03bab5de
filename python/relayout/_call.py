"""Carries a request to the library, and its answer back."""

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

from . import _core

Verdict = Literal["proved", "refuted", "unknown"]
Record = TypeVar("Record")


class Error(ValueError):
    """The input is bad, or asks for what relayout does not support."""

    __module__ = "relayout"


def spell(value: object) -> str:
    if type(value) is int or isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, bytes):
        return f"bytes:{value.hex()}"
    if isinstance(value, (dict, Mapping)):
        return ",".join([f"{key}={spell(each)}" for key, each in value.items()])
    if isinstance(value, (tuple, Iterable)):
        return ",".join(map(spell, value))
    return str(value)


def call(operation: str, /, **options: object) -> dict[str, Any]:
    """An option that is None is left out."""
    given = [(name, spell(value)) for name, value in options.items() if value is not None]
    try:
        is_valid, text = _core.answer(operation, given)
    except TypeError:
        raise Error("the text has characters that UTF-8 cannot hold") from None
    answer: dict[str, Any] = json.loads(text)
    if not is_valid:
        raise Error(answer["message"].rstrip())
    return answer


def frozen(value: Any) -> Any:
    """With tuples for lists, since results are shared through caches."""
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def record(kind: type[Record], answer: Mapping[str, Any], **others: object) -> Record:
    """The dataclass `kind`, with the fields of `answer` that it has."""
    names = kind.__dataclass_fields__  # type: ignore[attr-defined]
    return kind(**({key: frozen(answer[key]) for key in answer if key in names} | others))


class _UndecidedError(Exception):
    """Takes a result past `lru_cache`, which keeps no exception."""


Function = TypeVar("Function")


def remembered(function: Function) -> Function:
    """Keeps the latest results, except those that another try might decide."""

    @functools.lru_cache(maxsize=1024, typed=True)
    def decided(*arguments: object, **options: object) -> object:
        result = function(*arguments, **options)  # type: ignore[operator]
        if getattr(result, "verdict", None) == "unknown":
            raise _UndecidedError(result)
        return result

    @functools.wraps(function)  # type: ignore[arg-type]
    def ask(*arguments: object, **options: object) -> object:
        try:
            return decided(*arguments, **options)
        except _UndecidedError as undecided:
            return undecided.args[0]

    return ask  # type: ignore[return-value]
