"""The output folder and the command line."""

import errno
import hashlib
import importlib.util
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import numba
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emtscope.core.errors import OutputError
from emtscope.io import output_folder as results
from emtscope.io import swap
from emtscope.report import folder as output
from emtscope.stats import compiled

TRIAL = "id\tdays\tstatus\tarm\na\t1\t1\tx\nb\t2\t1\ty\nc\t3\t0\tx\nd\t4\t1\ty\ne\t5\t1\tx\n"
OUTCOME = ["--time", "days", "--event", "status"]


def contents(folder):
    return {path.name: path.read_bytes() if path.is_file() else None for path in folder.iterdir()}


@pytest.mark.parametrize("command", [[], ["marker", "accuracy"]])
def test_help_imports_no_numeric_library(command):
    line = [sys.executable, "-X", "importtime", "-m", "emtscope", *command, "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip().partition(".")[0] for row in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "scipy", "pandas", "numba", "anndata", "matplotlib", "pyarrow"}
    assert "Example:" in done.stdout


def test_run_json_records_inputs_and_conclusions(run, write, counts):
    path = write(counts)
    done = run("score", path)
    record = json.loads((done.folder / "run.json").read_text())
    assert record["inputs"] == [{"path": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}]
    assert (record["input"]["units"], record["calibration"]["name"]) == ("counts", "rank")
    assert {path.suffix for path in done.folder.iterdir()} == {".tsv", ".json"}
    columns = ["mu", "p_e", "p_hybrid", "p_m", "call", "gs76", "ks_tumour", "ks_cell_line", "cancer_emt"]
    assert done.table("scores").columns[:9].tolist() == columns


def test_a_second_run_removes_its_own_stale_files_only(run, write, counts):
    run("score", write(counts, "counts.tsv"))
    folder = run("survival", write(TRIAL), *OUTCOME, "--group", "arm").folder
    (folder / "notes.txt").write_text("mine")
    assert run("survival", write(TRIAL), *OUTCOME).code == 0
    assert {"scores.tsv", "notes.txt", "km.tsv"} <= set(contents(folder))
    assert "cox.tsv" not in contents(folder)


@pytest.mark.parametrize("name", ["km.tsv", "run.json"])
@pytest.mark.parametrize("ran_before", [False, True])
def test_users_files_and_edits_are_never_replaced(run, write, name, ran_before):
    if ran_before:
        run("survival", write(TRIAL), *OUTCOME)
    folder = write("mine", f"out/{name}").parent
    before = contents(folder)
    run("survival", write(TRIAL), *OUTCOME).refused(name, "did not write")
    assert contents(folder) == before


def test_an_input_is_never_replaced(run, write, counts):
    folder = run("convert", write(counts)).folder
    run("convert", folder / "expression.tsv").refused("expression.tsv")


def test_a_full_disk_leaves_earlier_results_whole(run, write, monkeypatch):
    before = contents(run("survival", write(TRIAL), *OUTCOME).folder)

    def fail(table, path):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(output, "write_tsv", fail)
    done = run("survival", write(TRIAL), *OUTCOME, "--group", "arm")
    done.refused("No space left")
    assert contents(done.folder) == before


def stopped_at(monkeypatch, at, stop):
    """Call ``stop`` in place of one of the renames."""
    replace, moves = Path.replace, itertools.count()
    monkeypatch.setattr(Path, "replace", lambda *paths: stop() if next(moves) == at else replace(*paths))


@pytest.mark.parametrize("at", [1, 5, 8])
def test_an_interruption_while_files_move_is_undone(run, write, monkeypatch, at):
    before = contents(run("survival", write(TRIAL), *OUTCOME).folder)
    stopped_at(monkeypatch, at, Mock(side_effect=KeyboardInterrupt))
    done = run("survival", write(TRIAL), *OUTCOME, "--group", "arm")
    assert done.code == 130
    assert contents(done.folder) == before


def publish(folder, command, **files):
    with results.publish(folder, command, {"said": files}, []) as scratch:
        for name, text in files.items():
            (scratch / name).write_text(text)


@pytest.mark.parametrize("command", ["first", "second"])
@pytest.mark.parametrize("tidied", [False, True])
def test_after_a_kill_at_any_rename_the_next_run_puts_everything_back(tmp_path, command, tidied):
    folder, running = tmp_path / "killed", tmp_path / "running"
    publish(running, "first", a="1", b="2")
    before = contents(running)
    for at in itertools.count():
        # A copy made at that moment is what a kill leaves.
        with pytest.MonkeyPatch.context() as patch, suppress(ZeroDivisionError):
            stopped_at(patch, at, lambda: shutil.copytree(running, folder) and 1 / 0)
            publish(running, command, b="3", c="4")
            break
        for hidden in folder.glob(".emtscope-*") if tidied else ():
            shutil.rmtree(hidden)
        results.restore(folder)
        assert {name: text for name, text in contents(folder).items() if text is not None} == before
        assert not (folder / swap.EARLIER).exists()
        shutil.rmtree(folder)
    assert at > 6


def test_results_are_put_back_before_a_run_reads_them(run, write, counts):
    folder = run("convert", write(counts)).folder
    (folder / swap.EARLIER).mkdir()
    (folder / "expression.tsv").replace(folder / swap.EARLIER / "expression.tsv")
    assert len(run("score", folder / "expression.tsv").table("scores")) == 12


def test_putting_back_replaces_no_file_made_since(run, write):
    write("earlier", f"out/{swap.EARLIER}/km.tsv"), write("mine", "out/km.tsv")
    done = run("survival", write(TRIAL), *OUTCOME)
    done.refused("killed", "km.tsv")
    assert [path.read_text() for path in sorted(done.folder.rglob("km.tsv"))] == ["earlier", "mine"]


@given(st.lists(st.tuples(st.sampled_from("pqr"), st.sets(st.sampled_from("abc"), min_size=1)), max_size=7))
def test_a_folder_holds_just_the_last_results_of_every_command(runs):
    with tempfile.TemporaryDirectory() as scratch:
        folder, last = Path(scratch), {}
        for number, (command, names) in enumerate(runs):
            last[command] = {name: f"{name} of run {number}" for name in names}
            publish(folder, command, **last[command])
            assert {name: (folder / name).read_text() for name in names} == last[command]
        held = contents(folder)
        for command, files in last.items():
            found = {name: held.pop(f"{command}.{name}", None) or held.pop(name) for name in [*files, "run.json"]}
            assert json.loads(found.pop("run.json"))["said"] == files == {n: t.decode() for n, t in found.items()}
        assert not held


def test_commands_that_finish_together_lose_nothing(tmp_path):
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(lambda command: publish(tmp_path, command, a=command), "pqrstuvw"))
    assert sorted(text for name, text in contents(tmp_path).items() if name[-1] == "a") == b"p q r s t u v w".split()


def test_another_command_s_tables_report_and_record_are_kept(run, write, counts, simulated):
    inputs = write(counts), "--clinical", write(simulated[1], "clinical.tsv")
    before = contents(run("convert", *inputs, report=True).folder)
    done = run("score", *inputs, report=True)
    after = contents(done.folder)
    assert {name: after.get(f"convert.{name}", after[name]) for name in before} == before
    assert "convert.genes.tsv, convert.report.html, convert.run.json" in done.said
    assert json.loads(after["run.json"])["command"].startswith("emtscope score ")


def test_a_user_s_file_is_not_replaced_by_one_that_is_set_aside(tmp_path):
    publish(tmp_path, "first", a="1")
    (tmp_path / "first.a").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(OutputError, match=r"first\.a"):
        publish(tmp_path, "second", a="2")
    assert contents(tmp_path) == before


KERNEL = "from emtscope.stats.compiled import kernel\n@kernel\ndef triple(x):\n    return 3 * x + 1234567\n"


@pytest.fixture
def load_kernel(write, monkeypatch):
    """Import a kernel afresh, as a new process does; give its answer, and whether the cache had it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(compiled._Announcer, "task", compiled._Announcer.task)
    spec = importlib.util.spec_from_file_location("tripling", write(KERNEL, "tripling.py"))

    def load():
        monkeypatch.setitem(sys.modules, spec.name, module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.triple(2), bool(module.triple.stats.cache_hits)

    return load


@pytest.mark.parametrize(
    ("ending", "damage"),
    [
        ("nbi", lambda content: b""),
        ("nbi", lambda content: content[:-30]),
        ("nbc", lambda content: content[:100]),
        ("nbc", lambda content: content.replace((1234567).to_bytes(3, "little"), b"\0\0\1")),
    ],
)
def test_a_damaged_compile_cache_is_rebuilt(load_kernel, tmp_path, ending, damage):
    assert load_kernel() == (1234573, False)
    [file] = tmp_path.glob(f"__pycache__/*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert [load_kernel(), load_kernel()] == [(1234573, False), (1234573, True)]


def test_a_kernel_runs_where_nothing_can_be_written(load_kernel, write, monkeypatch):
    # Unlike permissions, a file in a folder's place stops root too.
    blocked = write("", "__pycache__")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(blocked))
    assert [load_kernel(), load_kernel()] == [(1234573, False)] * 2
