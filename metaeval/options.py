"""What every group of options shares.

Each layer declares its own options in a subclass of `Options`, and `Study` inherits them all.
A field is at once a TOML key, a keyword argument, a flag and a line of docs/options.md.
Option modules import nothing heavy, because `metaeval --help` reads them.
"""

import os
from collections.abc import Collection
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.fields import FieldInfo

_T = TypeVar("_T")


def _as_tuple(value: object) -> object:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


# One value or a list of them. As a flag it is repeatable.
Many = Annotated[tuple[_T, ...], BeforeValidator(_as_tuple)]


def option(default: Any, description: str, *, flags: str = "", **bounds: Any) -> Any:
    """Declare a field. `flags`, such as "-m --metric", replaces the flag made from its name.

    A `bool` field becomes a switch, a `dict` field a repeatable KEY=VALUE flag, and a `Path`
    in a study file is taken relative to that file.
    """
    return Field(default, description=description, json_schema_extra={"flags": flags}, **bounds)


def flags_of(name: str, field: FieldInfo) -> list[str]:
    extra = field.json_schema_extra
    declared = str(extra["flags"]) if isinstance(extra, dict) else ""
    return declared.split() or [f"--{name.replace('_', '-')}"]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def taken_from(cls, options: "Options", without: Collection[str] = ()) -> Self:
        """This group's share of other options. Those in `without` keep their defaults."""
        names = options.model_fields_set & cls.model_fields.keys() - set(without)
        return cls(**{name: getattr(options, name) for name in names})


class WorkerOptions(Options):
    jobs: int | None = option(None, "Cores to use. Default: all.", ge=1)

    @property
    def workers(self) -> int:
        if self.jobs:
            return self.jobs
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1


class SeedOptions(Options):
    seed: int = option(0, "Seed of every random draw.", ge=0)
