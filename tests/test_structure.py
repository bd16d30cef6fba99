"""Rules of the source's layout that import-linter has no contract for."""

import ast
import graphlib

import grimp
from support import ROOT

from dragoman.documents import formats

# These write or serve a format of their own, whose name happens to be a document's too.
OWN_FORMATS = ("server/", "workflows/review/report.py", "research/viewer/", "text/charsets.py")


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those that are only for types, count too."""
    graph = grimp.build_graph("dragoman", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 400


def test_no_code_outside_documents_names_a_format():
    names = {*formats.NAMES.split(", "), *formats.SUFFIXES} - {"text", "json", ".toml"}
    package, found = ROOT / "src" / "dragoman", []
    for path in package.rglob("*.py"):
        name = path.relative_to(package).as_posix()
        if not name.startswith(("documents/", *OWN_FORMATS)):
            nodes = (
                n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.Constant)
            )
            found += [f"{name}:{node.lineno} {node.value}" for node in nodes if node.value in names]
    assert not found
