"""What the library offers: models, their options and inputs, and devices."""

from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from . import _native


class Option(NamedTuple):
    name: str
    placeholder: str
    default: str
    help: str
    scope: int
    calls: int


class Input(NamedTuple):
    name: str
    help: str
    is_label: bool
    kind: int
    rank_per_problem: int
    calls: int


@cache
def keywords_of(model: str) -> dict[str, Option | Input]:
    _native.Plan(model)  # refuses an unknown model
    offered: list[Option | Input] = [Option(*row) for row in _native.options(model)]
    offered += [Input(*row) for row in _native.inputs(model)]
    return {each.name: each for each in offered}


def suggestion(word: object, names: list[str]) -> str:
    """The end of a message about an unknown name."""
    nearest = get_close_matches(str(word), names, n=1)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""


def models() -> dict[str, str]:
    """Each model's name, and what it is."""
    return dict(_native.models())


def options(model: str) -> dict[str, str]:
    """The keywords that a model takes, and what each means."""
    return {
        name: f"{each.help} ({each.placeholder}; default: {each.default or 'none'})"
        if isinstance(each, Option)
        else each.help
        for name, each in keywords_of(model).items()
    }


def devices() -> dict[str, str]:
    """The values of the option `device` on this machine, and what each is."""
    return dict(_native.devices())
