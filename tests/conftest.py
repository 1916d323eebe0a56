import gc
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

import emtscope
from emtscope.cli.app import app
from emtscope.datasets.examples import write_examples
from emtscope.report import pictures

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# As the command does. Searching the imported modules for cycles took a tenth of the tests' time.
gc.set_threshold(100_000)
# Pixels that no test looks at.
pictures.DPI = 60

ROOT = Path(__file__).resolve().parents[1]


def skip_or_fail(reason):
    """CI sets EMTSCOPE_NO_SKIP, so that a missing resource cannot hide tests."""
    if os.environ.get("EMTSCOPE_NO_SKIP"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(autouse=True)
def no_internet(monkeypatch, tmp_path):
    """Send any download to a closed port of this machine, and keep the user's cache out of it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("EMTSCOPE_MIRROR", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("EMTSCOPE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="session")
def unavailable():
    return skip_or_fail


@pytest.fixture(scope="session")
def reference():
    folder = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not (folder / "emt-metric").is_dir():
        skip_or_fail("no reference data: set EMTSCOPE_REFERENCE_DATA")
    return folder


@pytest.fixture(scope="session")
def simulated():
    return emtscope.simulate_cohort(120, 6, seed=1)


@pytest.fixture(scope="session")
def counts(simulated):
    return simulated[0].iloc[:, :12]


@pytest.fixture(scope="session")
def emt26():
    return emtscope.simulate("emt26", models=2500, seed=1)


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or a DataFrame under a name, and give the path."""

    def save(content, name="data.tsv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, sep="\t", index=not isinstance(content.index, pd.RangeIndex))
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@dataclass
class Finished:
    code: int
    printed: str
    folder: Path
    said: str
    """What was printed, with the notes and findings that only the report and run.json have room for."""

    def table(self, name):
        assert self.code == 0, self.said
        return pd.read_csv(self.folder / f"{name}.tsv", sep="\t", index_col=0, keep_default_na=False, na_values="NA")

    def refused(self, *words):
        assert self.code == 2, self.said
        for word in words:
            assert word in self.said


@pytest.fixture
def run(tmp_path):
    """Run a command; any exception other than our own fails the test."""

    return lambda *arguments, report=False, out="out": invoke(arguments, tmp_path / out, report)


def invoke(arguments, folder, report):
    line = [*map(str, arguments), "-o", str(folder), *([] if report else ["--no-report"])]
    result = CliRunner().invoke(app, line, catch_exceptions=False)
    said = [result.output]
    if result.exit_code == 0 and (folder / "run.json").exists():
        assert len(result.stdout.splitlines()) <= 15
        record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        told = (record["data"], *record["findings"], *record["notes"])
        said += [words for words in told if words not in result.output]
    return Finished(result.exit_code, result.output, folder, "\n".join(said))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return invoke(["demo"], tmp_path_factory.mktemp("demo"), report=True)


@pytest.fixture(scope="session")
def demo_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    write_examples(folder, 0)
    return folder


@pytest.fixture(scope="module")
def visit(unavailable):
    chromium = os.environ.get("EMTSCOPE_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        unavailable("no Chromium on PATH or in EMTSCOPE_CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])

        def open_report(folder):
            page, seen = browser.new_page(offline=True), []
            page.on("request", lambda request: seen.append(request.url))
            page.on("console", lambda message: seen.append(message.text))
            page.goto((folder / "report.html").as_uri())
            assert [entry for entry in seen if not entry.startswith("data:")] == [page.url]
            assert page.evaluate("[...document.querySelectorAll('svg')].every(s => s.clientWidth > 150 && s.ariaLabel)")
            return page

        yield open_report
        browser.close()


@pytest.fixture
def cluster(tmp_path, unavailable):
    """A scheduler and two workers on loopback, each a process of its own."""
    if subprocess.run([sys.executable, "-c", "import distributed"], check=False).returncode:
        unavailable("no Dask: install the extra 'cluster'")
    file, dask = tmp_path / "scheduler.json", [sys.executable, "-m", "dask"]
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    with ExitStack() as stack:

        def start(*line):
            process = stack.enter_context(
                subprocess.Popen([*dask, *line, *common], stderr=subprocess.DEVNULL, cwd=tmp_path)
            )
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        while scheduler.poll() is None and not (file.exists() and file.read_text().endswith("}")):
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers
