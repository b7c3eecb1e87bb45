"""The user's own source files: which a plug-in imports, and what in them can change a score."""

import ast
import hashlib
import importlib.util
import os
import site
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

_PACKAGE = "metaeval"
_DECORATOR = "metric"


@cache
def _installed_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    folders = [paths["stdlib"], paths["platstdlib"], str(Path(__file__).parents[2])]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    return tuple(os.path.realpath(folder) + os.sep for folder in folders)


def is_local(path: str, packages: tuple[str, ...] = ()) -> bool:
    """Whether it is no part of Python or of an installed package, other than these folders."""
    real = os.path.realpath(path) + os.sep
    return real.startswith(packages) or not real.startswith(_installed_folders())


def package_of(source: str) -> str:
    """The outermost package that holds this file, or else the file, as `is_local` takes it."""
    path = Path(source).resolve()
    while (path.parent / "__init__.py").is_file():
        path = path.parent
    return f"{path}{os.sep}"


def local_sources(sources: Iterable[str], packages: tuple[str, ...] = ()) -> set[str]:
    """These files, and all the local ones that they import, in a function or outside."""
    found, waiting = set[str](), list(sources)
    while waiting:
        if (source := waiting.pop()) not in found and Path(source).is_file():
            found.add(source)
            for level, name in _imports(Path(source).read_bytes()):
                files = _files_of(name, Path(source).parents[level - 1 : level] if level else None)
                waiting += [file for file in files if is_local(file, packages)]
    return found


def _files_of(name: str, folders: Iterable[Path] | None) -> Iterator[str]:
    """The files that importing `name` would run. Nothing is imported."""
    parts = name.split(".")
    if folders is None:
        try:
            spec = importlib.util.find_spec(parts.pop(0))
        except (ImportError, ValueError):
            return
        if spec and spec.origin and spec.has_location:
            yield spec.origin
        folders = map(Path, (spec and spec.submodule_search_locations) or ())
    for folder in folders:
        for depth in range(len(parts) + 1):
            place = folder.joinpath(*parts[:depth])
            yield str(place / "__init__.py")
            if depth:
                yield f"{place}.py"


@lru_cache(maxsize=1024)
def _imports(source: bytes) -> set[tuple[int, str]]:
    """Each name, after the number of its leading dots."""
    found = set()
    for node in ast.walk(_parse(source) or ast.Pass()):
        if isinstance(node, ast.Import):
            found |= {(0, each.name) for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {(node.level, f"{node.module or ''}.{e.name}".lstrip(".")) for e in node.names}
    return found


def _parse(source: bytes) -> ast.Module | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


@lru_cache(maxsize=1024)
def source_digest(source: bytes, is_home: bool = False) -> str:
    """Comments, layout and the arguments of `@metric` are no part of it.

    is_home: whether the plug-in is defined there. That may be the script that runs the study, so
        what it tells metaeval, such as a pattern or a destination, is left out as well.
    """
    if tree := _parse(source):
        before = _names(tree, ast.Load)
        pruner = _Pruner(is_home)
        pruner.visit(tree)
        settings = before - _names(tree, ast.Load) if is_home else set()
        tree.body = [each for each in tree.body if not _sets_a_literal(each, settings)]
        source = ast.dump(tree).encode(errors="backslashreplace")
    return hashlib.sha256(source).hexdigest()


def _names(tree: ast.AST, use: type[ast.expr_context]) -> set[str]:
    return {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def _sets_a_literal(statement: ast.stmt, names: set[str]) -> bool:
    return (
        isinstance(statement, ast.Assign | ast.AnnAssign)
        and isinstance(statement.value, ast.Constant)
        and set() < _names(statement, ast.Store) <= names
    )


class _Pruner(ast.NodeTransformer):
    """ours: the names of what comes from metaeval, and of what is computed from that."""

    def __init__(self, drops_uses: bool) -> None:
        self.drops_uses, self.ours, self.decorators = drops_uses, set[str](), set[str]()

    def visit(self, node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Import(names=names):
                ours = [each for each in names if each.name.partition(".")[0] == _PACKAGE]
                self.ours |= {each.asname or _PACKAGE for each in ours}
                node.names = [each for each in names if each not in ours]
                return node if node.names else None
            case ast.ImportFrom(module=str(name), names=names) if name.split(".")[0] == _PACKAGE:
                for each in names:
                    known = self.decorators if each.name == _DECORATOR else self.ours
                    known.add(each.asname or each.name)
                return None
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                node.decorator_list = [d for d in node.decorator_list if not self._declares(d)]
            case ast.Call(func=called, args=[function]) if self._declares(called):
                return self.visit(function)
        self.generic_visit(node)
        is_simple = isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign | ast.Return)
        if self.drops_uses and is_simple and _names(node, ast.Load) & self.ours:
            self.ours |= _names(node, ast.Store)
            return None
        return node

    def _declares(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(func=called, args=[]):
                return self._declares(called)
            case ast.Attribute(value=ast.Name(id=name), attr=attribute):
                return name in self.ours and attribute == _DECORATOR
        return isinstance(node, ast.Name) and node.id in self.decorators
