"""No module of the package is in an import cycle. Imports inside functions and under TYPE_CHECKING count too."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import textbayes as tb


def import_graph(package):
    """The modules of `package` that each of its modules imports."""
    files = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in package.rglob("*.py")
    }
    graph = {}
    for module, path in files.items():
        imported = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                imported |= {name if name in files else node.module for name in names}
        graph[module] = imported & files.keys()
    return graph


def test_the_package_has_no_import_cycle():
    graph = import_graph(Path(tb.__file__).parent)
    assert "textbayes.api.testing" in graph["textbayes.cli.answer_commands"]
    TopologicalSorter(graph).prepare()


def test_a_cycle_through_a_function_is_found(tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/a.py").write_text("from p import b\n")
    (tmp_path / "p/b.py").write_text("def f():\n    from p.a import g\n")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(tmp_path / "p")).prepare()
