"""What holds for every public function, result and command, so that a new one cannot forget it."""

import ast
import doctest
import graphlib
import inspect
import pickle
import re
from pathlib import Path

import command_reference
import grimp
import pytest

import emtscope

SOURCE = Path(emtscope.__file__).parent
FUNCTIONS = [name for name in emtscope.__all__ if inspect.isfunction(getattr(emtscope, name))]
COMMANDS = {name: one for name, one in command_reference.commands() if isinstance(one.callback.runs, str)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_is_whole_and_the_results_of_its_example_present_themselves(name, tmp_path, monkeypatch):
    function = getattr(emtscope, name)
    text, signature = inspect.getdoc(function), inspect.signature(function)
    described = set(", ".join(re.findall(r"(?m)^[\w, ]+$", text)).split(", "))
    assert {*signature.parameters, "Examples"} <= described
    assert "Returns" in described or signature.return_annotation is None
    monkeypatch.chdir(tmp_path)
    names = {"emtscope": emtscope}
    exec(doctest.script_from_examples(text), names)
    for number, result in enumerate(value for value in names.values() if isinstance(value, emtscope.Result)):
        assert getattr(emtscope, type(result).__name__) is type(result)
        assert len(repr(result)) < 200
        assert result.report.answers
        assert all(isinstance(note, emtscope.Note) for note in result.notes)
        assert result.title in result._repr_html_()
        assert pickle.loads(pickle.dumps(result)).summary() == result.summary()
        folder = result.write(f"result{number}", report=False)
        assert set(result.tables) <= {file.stem for file in folder.glob("*.tsv")}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_functions_keywords_and_defaults(name):
    keywords = inspect.signature(getattr(emtscope, COMMANDS[name].callback.runs)).parameters
    for parameter in COMMANDS[name].params:
        if parameter.name not in ("out", "no_report") and not parameter.is_eager:
            assert parameter.default in (None, keywords[parameter.name].default), parameter.name


def test_only_the_command_line_spells_flags():
    """Elsewhere a flag may stand only in the first argument of ``either``."""
    for file in set(SOURCE.rglob("*.py")) - set(SOURCE.glob("cli/*.py")) - {SOURCE / "core" / "spelling.py"}:
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        exempt = [node.value for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)]
        exempt += [n.args[0] for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "either"]
        for node in set(nodes) - {inner for top in exempt for inner in ast.walk(top)}:
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert not re.search(r"(?<![\w!-])--[a-z]{2}", node.value), f"{file.name}: {node.value}"


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("emtscope", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)
