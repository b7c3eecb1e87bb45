"""Says how to install an optional part."""

from importlib.util import find_spec

from metaeval.errors import InputError


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"This needs {module}, from metaeval's {extra} extra. "
                f'In a clone of metaeval, run: pip install ".[{extra}]"'
            )
