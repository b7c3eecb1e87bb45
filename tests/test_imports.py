import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "metaeval"


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


def test_no_modules_import_each_other_even_inside_a_function():
    files = {name_of(path): path for path in PACKAGE.rglob("*.py")}
    imports = {}
    for module, path in files.items():
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        named = (
            (f"{node.module}.{each.name}", node.module)
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for each in node.names
        )
        imports[module] = {own if own in files else parent for own, parent in named} & files.keys()
    # A circle raises CycleError, which names its modules.
    assert len(list(TopologicalSorter(imports).static_order())) == len(files) > 100
