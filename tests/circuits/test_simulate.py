"""``emtscope simulate``: its files, and where it runs."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from networks import TOGGLE, table

import emtscope
from emtscope.circuits.plan import load_network
from emtscope.core.errors import ClusterError
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import watching

TOPO = "Source Target Type\nA B 2\nB A 2\nA A 1\n"
SMALL = ["--models", 60, "--starts", 40]


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "run.json"}


def test_the_tables_are_those_of_python(run, write):
    path = write(TOPO, "net.topo")
    done, ensemble = run("simulate", path, *SMALL, "--seed", 3), emtscope.simulate(path, models=60, starts=40, seed=3)
    for name in ("states", "parameters", "state_phenotypes", "phenotypes"):
        pd.testing.assert_frame_equal(done.table(name).reset_index(), getattr(ensemble, name), check_dtype=False)
    assert done.table("states").columns.tolist() == ["state", "basin", "A", "B"]
    assert json.loads((done.folder / "run.json").read_text())["seed"] == 3


@pytest.mark.parametrize(
    ("flags", "options"),
    [(["--screen"], {"screen": True}), (["--knock-down", "A", "--hill", "2-4"], {"knock_down": "A", "hill": (2, 4)})],
)
def test_python_writes_the_commands_files_from_memory_and_from_disk(run, write, tmp_path, flags, options):
    path, options = write(TOPO, "net.topo"), {"models": 60, "starts": 40, "format": "racipe", **options}
    expected = tables(run("simulate", path, *SMALL, "--format", "racipe", *flags).folder)
    held, streamed = (emtscope.simulate(path, scratch=scratch, **options) for scratch in (None, tmp_path / "scratch"))
    emtscope.simulate(path, scratch=tmp_path / "scratch", seed=1, **options)
    for ensemble in (held, streamed, streamed):
        assert tables(ensemble.write(tmp_path / "python", report=False)) == expected
    for name in ("states", "parameters", "state_phenotypes"):
        pd.testing.assert_frame_equal(getattr(streamed, name), getattr(held, name), check_dtype=False, check_exact=True)


def test_a_screen_alone_is_that_of_a_simulation(tmp_path):
    options = {"models": 60, "starts": 40, "screen_kinds": "knock-down"}
    screen, ensemble = emtscope.screen_perturbations(TOGGLE, **options), emtscope.simulate(TOGGLE, **options)
    pd.testing.assert_frame_equal(screen.table, ensemble.screen.table)
    assert set(screen.summary().splitlines()) < set(ensemble.summary().splitlines())
    assert {"screen.tsv", "screen.png", "report.html"} <= set(tables(screen.write(tmp_path)))


def test_an_ensembles_tables_feed_the_next_run():
    first = emtscope.simulate(TOGGLE, models=30, shrink=0.5)
    for again in ({"parameters": first.parameters}, {"ranges": first.plan.ranges}, {"ranges": first.tables["ranges"]}):
        pd.testing.assert_frame_equal(emtscope.simulate(TOGGLE, models=30, **again).states, first.states)
    with pytest.raises(emtscope.InputError, match="differ in Prod_of_FOXC2"):
        emtscope.simulate("emt26", parameters=first.parameters)


def test_a_refused_run_leaves_no_folder(run):
    done = run("simulate", "emt26", "--starts", 0)
    done.refused("--starts")
    assert not done.folder.exists()
    run("simulate", "emt26", "--hill", "few").refused("--hill", "1-100")


@pytest.mark.parametrize(
    "text",
    [
        "A B 2\nB A 2\nA A 1",
        "A B 2 # Smith, Jones, 2008\nB A 2\nA A 1",
        "Source\tNote\tTarget\tType\nA\t\tB\t2\nB\tx\tA\t2\nA\t\tA\t1\n",
        "Source\tTarget\tType\nA\t\tB\t2\n# a comment\nB\tA\t\t2\nA A 1\n",
        "My network\n\nsource;target;type\r\nA;B;2\r\n;;\r\nB;A;2\r\nA;A;1\r\n",
        '"Target","Type","Source","PMID"\n"B",2.0,"A",1\n"A",2.0,"B",2\n"A",1.0,"A",3\n',
        "\ufeffFrom\tTo\tSign\nA\tB\tinhibition\t\n# a comment\nB \tA\t-1\nA\tA\t+\n",
    ],
)
def test_a_network_as_people_save_it(write, text):
    pd.testing.assert_frame_equal(load_network(write(text, "a.topo")).links, load_network(write(TOPO, "b.topo")).links)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TOPO + "A C 7\n", "line 5: the type '7'"),
        ("A C 7\nA B 1\n", "line 1: the type '7'"),
        ("A B l\nB A 2\n", "line 1: the type 'l'"),
        ("A,B,\nB,A,2\n", "line 1"),
        (TOPO + "A B 1\n", "already has a link"),
        (TOPO + "A C\n", "line 5"),
        (TOPO + "a C 1\n", "was spelt 'A'"),
        (TOPO + "model A 1\n", "called 'model'"),
        ("Source Target Type\n", "no links"),
        ("".join(f"g{i} g{i + 1} 1\n" for i in range(1000)), "past the limit"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_faulty_network_is_named(run, write, text, words):
    run("simulate", write(text, "net.topo")).refused("net.topo", words)


def test_racipes_files_hold_the_same_and_replay(run, write):
    path = write(TOPO, "net.topo")
    done = run("simulate", path, *SMALL, "--format", "racipe", "--over-express", "B=2", "--remove-link", "B:A")
    states, drawn = done.table("states"), done.table("parameters")
    for k in drawn["states"].unique():
        rows = np.loadtxt(done.folder / f"net_KD_4_OE_2_solution_{k}.dat", ndmin=2)
        assert rows[:, 0].tolist() == drawn.index[drawn["states"] == k].tolist()
        assert rows[:, 2:].reshape(-1, 2) == pytest.approx(states.loc[rows[:, 0], ["A", "B"]].to_numpy(), abs=1e-6)
    for name, within in (("parameters.tsv", 1e-9), ("net_KD_4_OE_2_parameters.dat", 1e-3)):
        again = run("simulate", path, "--starts", 40, "--parameters", done.folder / name, out="again").table("states")
        assert again.to_numpy() == pytest.approx(states.to_numpy(), abs=within)
    reordered = write("B A 2\nA A 1\nA B 2\n", "other.topo")
    again = run("simulate", reordered, "--parameters", done.folder / name, out="again").table("parameters")
    assert again[drawn.columns[2:]].to_numpy() == pytest.approx(drawn.iloc[:, 2:].to_numpy(), abs=1e-6)
    ranged = run("simulate", path, *SMALL, "--ranges", done.folder / "net_KD_4_OE_2.prs", out="ranged")
    assert ranged.table("ranges").to_numpy() == pytest.approx(done.table("ranges").to_numpy(), abs=1e-6)


def test_parameters_as_a_spreadsheet_saves_them(write):
    ensemble = emtscope.simulate(TOGGLE, models=5)
    saved = ensemble.parameters.assign(note="mine").rename(columns=str.upper).iloc[:, ::-1]
    path = write("My models\r\r" + saved.to_csv(sep=";", decimal=",", index=False, lineterminator="\r"), "saved.csv")
    pd.testing.assert_frame_equal(emtscope.simulate(TOGGLE, parameters=path).states, ensemble.states)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1 1 10 10 1 1 5 2 0.1 5 2", "11 values where this network needs 12"),
        ("1 1 10 10 1 1 5 2 10 5 2 0.1", "Inh_of_BToA cannot be 10"),
        ("1 1 10 10 0 1 5 2 0.1 5 2 0.1", "Deg_of_A cannot be 0"),
        ("1 1 10 10 1 1 5 2 0.1 5 x 0.1", "not a number"),
        ("\n", "holds no models"),
    ],
)
def test_parameters_of_another_network_are_refused(run, write, row, words):
    run("simulate", write("A B 2\nB A 2", "t.topo"), "--parameters", write(row, "p.dat")).refused("p.dat", words)


@pytest.mark.parametrize(
    ("network", "options", "figures"),
    [
        (
            "emt26",
            ["--knock-down", "miR9", "--models", 200],
            {"network", "states_per_model", "heat_map", "pca", "state_plane", "coexistence", "perturbation", "doses"},
        ),
        (
            "<b>$A$ B 2\nB <b>$A$ 2",
            ["--screen", *SMALL],
            {"network", "states_per_model", "heat_map", "pca", "coexistence", "screen"},
        ),
        (
            "A A 1",
            ["--knock-down", "A", "--models", 1],
            {"network", "states_per_model", "coexistence", "perturbation", "doses"},
        ),
    ],
    ids=["emt26", "screen", "one gene"],
)
def test_reports(run, write, network, options, figures):
    done = run("simulate", network if network == "emt26" else write(network, "n.topo"), *options, report=True)
    assert {path.stem for path in done.folder.glob("*.pdf")} == figures
    assert "<b>" not in (done.folder / "report.html").read_text(encoding="utf-8")


def test_a_network_without_states_says_so(run, write):
    ring = write("A B 2\nB C 2\nC A 2", "ring.topo")
    done = run("simulate", ring, "--parameters", write("1 1 100 100 100 1 1 1" + " 50 6 0.01" * 3), report=True)
    assert done.table("states").empty
    assert done.table("parameters").iloc[0, :2].tolist() == [0, 1]
    assert "A limit cycle was found in 1 model" in done.said


def test_a_taken_folder_is_refused_before_the_work(run, write):
    write("mine", "out/states.tsv")
    run("simulate", "emt26", "--models", 10**8).refused("states.tsv", "did not write")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_earlier_results_whole(run, write, how):
    path = write(TOPO, "net.topo")
    folder = run("simulate", path, *SMALL).folder
    before = tables(folder)
    with subprocess.Popen(
        [sys.executable, "-m", "emtscope", "simulate", path, "--models", "99999999", "-o", folder]
    ) as long:
        while long.poll() is None and not list(folder.glob(".emtscope-*/*/states.tsv")):
            time.sleep(0.02)
        long.send_signal(how)
    assert long.returncode in (130, -how)
    assert {name: (folder / name).read_bytes() for name in before} == before
    assert how == signal.SIGKILL or not list(folder.glob(".emtscope-*"))


def test_chunks_come_in_order_and_only_a_few_ahead():
    taken = []

    def work(unit, chunk):
        time.sleep(unit * (chunk % 3 == 0))
        return chunk

    for done, result in enumerate(map_chunks(work, 0.005, (taken.append(i) or i for i in range(50)), threads=2)):
        assert result == done
        assert len(taken) <= done + 6


def test_one_seed_gives_the_same_bytes_anywhere_even_if_a_worker_dies(run, cluster):
    address, workers = cluster
    line = ["simulate", "emt26", "--models", 110, "--starts", 5000, "--format", "racipe"]
    alone = tables(run(*line, "--threads", 1, out="one").folder)
    assert tables(run(*line, "--threads", 2, out="two").folder) == alone
    assert tables(run(*line, "--scheduler", address, out="dask").folder) == alone
    line = ["simulate", "nrf8", "--models", 70, "--course", 9, "--signal", "SNAIL", "--ramp", 9, "--starts", 20]
    line += ["--noise", "0.5,1", "--noise-time", 9, "--cells", 200]
    assert tables(run(*line, "--scheduler", address, out="moving").folder) == tables(run(*line, "--threads", 1).folder)

    def kill_one(task, done, total):
        if task == "Simulating" and done > total / 4 and workers[0].poll() is None:
            os.kill(workers[0].pid, signal.SIGKILL)
            workers[0].wait()

    options = {"models": 900, "starts": 20_000}
    with watching(kill_one):
        survived = emtscope.simulate(table("A B 2, B A 2, A A 1, B B 1"), scheduler=address, **options)
    assert workers[0].returncode == -signal.SIGKILL
    pd.testing.assert_frame_equal(
        survived.states, emtscope.simulate(table("A B 2, B A 2, A A 1, B B 1"), **options).states, check_exact=True
    )


def test_a_wrong_scheduler_address_is_named():
    with pytest.raises(ClusterError, match="nonsense://127"):
        emtscope.simulate(TOGGLE, models=1, scheduler="nonsense://127.0.0.1:1")


def test_compilation_is_announced_once_even_from_a_thread(tmp_path):
    (tmp_path / "doubling.py").write_text(
        "from emtscope.stats.compiled import kernel\n@kernel\ndef work(a, b):\n    return a * b\n"
    )
    script = (
        "from doubling import work; from emtscope.core import parallel, progress\n"
        "with progress.watching(print): print(*parallel.map_chunks(work, 2, [1, 2]))"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) for _ in range(2))
    assert first.startswith("Compiling")
    assert second == "2 4\n"
