"""The manual stays true."""

import re
import shlex
import subprocess
from pathlib import Path

import command_reference
import matplotlib.pyplot as plt
import pytest
from typer.testing import CliRunner

import emtscope
from emtscope.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted((ROOT / "docs").glob("tutorials/*.md"))]


def examples(page):
    return re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page", [page for page in PAGES[1:] if examples(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_examples_run(page, demo_files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "simulated").symlink_to(demo_files)
    plt.switch_backend("agg")
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            plt.close("all")
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("emtscope "):
                done = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
                assert done.exit_code == 0, done.output
            else:
                subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_options_exist(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
    commands = [command for _, command in command_reference.commands()]
    options = {name for command in commands for p in command.params for name in (*p.opts, *p.secondary_opts)}
    assert set(re.findall(r"(?<![!\w])--[a-z][a-z-]+", text)) <= options | {"--editable", "--check", "--help"}


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text(encoding="utf-8") == command_reference.page()


@pytest.mark.parametrize("name", ["", "marker", "atlas", "pairs", *dict(command_reference.commands())])
def test_every_help_has_an_example(name):
    assert f"Example: emtscope {name}" in CliRunner().invoke(app, [*name.split(), "--help"]).output


@pytest.mark.parametrize("module", [emtscope, emtscope.plot], ids=["emtscope", "plot"])
def test_every_public_name_exists_and_is_documented(module):
    assert all(getattr(module, name).__doc__ for name in module.__all__)
