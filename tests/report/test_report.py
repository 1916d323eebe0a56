"""The report in a real browser, and the figures in it."""

import inspect
from itertools import chain
from typing import get_args

import command_reference
import pytest
import typer
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from typer.testing import CliRunner

import emtscope
from emtscope.cli.app import app
from emtscope.cli.line import PATHS, current_line
from emtscope.core.wording import interval
from emtscope.report.style import CLASS_COLOURS

HOSTILE = ["<script>document.title='hacked'</script>", "=1+1", r"$\frac{$", "_x & 名前"]


def test_users_text_stays_text(run, write, visit, counts, simulated):
    names = [*HOSTILE, *counts.columns[4:]]
    clinical = simulated[1].head(12).assign(sample=names, subtype=HOSTILE * 3)
    paths = write(counts.set_axis(names, axis=1)), write(clinical, "clinical.tsv")
    done = run("study", paths[0], "--clinical", paths[1], "--group", "subtype", report=True)
    page = visit(done.folder)
    assert page.title() == "EMT study"
    assert page.locator("script").count() == 1
    assert all(name in page.locator("main").text_content() for name in HOSTILE)
    assert done.table("scores").index[1] == "'=1+1"
    again = run(
        "survival",
        done.folder / "scores.tsv",
        paths[1],
        "--time",
        "os_months",
        "--event",
        "status",
        "--group",
        "subtype",
        "--roc",
        "mu",
        "--horizon",
        "30",
        report=True,
        out="again",
    )
    assert again.table("medians")["n"].sum() == 12
    assert visit(again.folder).locator("svg").count() == 3


@pytest.mark.parametrize("command", ["score", "convert", "study"])
def test_one_sample_has_a_report_too(run, write, counts, command):
    done = run(command, write(counts.iloc[:, :1]), report=True)
    assert counts.columns[0] in (done.folder / "report.html").read_text(encoding="utf-8")


def test_tables_sort_and_search_and_points_have_names(demo, visit):
    page = visit(demo.folder)
    scores, table = demo.table("scores").filter(like="-T", axis=0), page.locator("details", has_text="scores.tsv").first
    table.locator("summary").click()
    table.get_by_text("cancer_emt", exact=True).click()
    assert table.locator("tbody td").first.inner_text() == scores["cancer_emt"].idxmin()
    table.locator("input").fill("sim007")
    assert [row.split()[0] for row in table.locator("tbody tr:visible").all_inner_texts()] == ["SIM007-T"]
    names = page.locator("article").first.locator(".named title").all_text_contents()
    assert names[-1] == f"{scores['cancer_emt'].idxmax()}, dedifferentiated"


def test_the_answers_on_outcome_are_on_the_first_screen_and_the_page_prints(demo, visit):
    page = visit(demo.folder)
    page.set_viewport_size({"width": 1440, "height": 900})
    answer = page.locator("article", has_text="predicts outcome").locator("p").first.bounding_box()
    assert answer["y"] + answer["height"] < 900
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 720, "height": 1000})
    assert not page.locator("nav").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 720


def test_a_class_has_one_colour_and_numbers_at_risk_are_right(simulated):
    study = emtscope.run_study(*simulated, time="os_months", event="status", lead="mu")
    curves, plane = Figure().subplots(1, 2)
    emtscope.plot.survival_curves(study.prognosis.curves, ax=curves)
    emtscope.plot.predictor_plane(study.scores, ax=plane)
    expected = [colour.lower() for colour in CLASS_COLOURS.values()]
    assert [to_hex(line.get_color()) for line in curves.get_legend().get_lines()] == expected
    assert [to_hex(patch.get_facecolor()) for patch in plane.get_legend().get_patches()] == expected
    times = simulated[1].join(study.scores.table, on="sample").query("tissue == 'tumour' and call == 'E'")["os_months"]
    ticks = curves.get_xticks()
    assert [text.get_text() for text in curves.texts[1 : len(ticks) + 2]] == [
        "E",
        *(str((times >= t).sum()) for t in ticks),
    ]


@pytest.mark.parametrize(
    ("limits", "words"),
    [((1.314, 1.05, 1.641), "1.31 (1.05 to 1.64)"), ((0.99739, 0.99628, 0.99849), "0.9974 (0.9963 to 0.9985)")],
)
def test_an_interval_shows_on_which_side_of_one_it_lies(limits, words):
    assert interval(*limits) == words


def test_every_option_that_takes_a_path_is_shortened_in_the_report():
    for _, command in command_reference.commands():
        annotations = inspect.get_annotations(command.callback)
        for parameter in command.params:
            if "pathlib" in str(get_args(annotations[parameter.name])[:1]):
                assert parameter.metavar.strip("[]") in PATHS


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("pairs predict a//x.tsv --signature=b/x.tsv -oE/M", "pairs predict x.tsv --signature 'x.tsv (2)' -o M"),
        ("study --no-report ./a/x/ --where call=E/M --group E/M", "study --no-report x --where call=E/M --group E/M"),
        ("score x --e-genes /a/e.txt --m-genes VIM,FN1", "score x --e-genes e.txt --m-genes VIM,FN1"),
        ("pathways --sets hallmark,/a/b.gmt -- a/x a/./x", "pathways --sets hallmark,b.gmt -- x x"),
    ],
)
def test_the_command_line_loses_its_folders_and_nothing_else(typed, shown):
    with typer.main.get_command(app).make_context("emtscope", typed.split()):
        assert current_line.get().without_folders == f"emtscope {shown}"


def test_no_folder_reaches_a_report_and_no_text_is_edited(write, counts, simulated, tmp_path, monkeypatch):
    clinical, genes = simulated[1].head(12).set_index("sample"), counts.index[:40].tolist()
    files = {
        "a/data.tsv": counts,
        "b/data.tsv": clinical[["os_months", "status"]],
        "c/data.tsv": clinical[[]].assign(kind=["E/M", "other"] * 6),
        "sets.gmt": "\t".join(["set", "about", *genes[:10], *(f"ABSENT{i}" for i in range(12))]),
        "pairs.tsv": "high\tlow\nVIM\tCDH1\n",
    }
    paths = [f"O'Private//{name}" for name in files]
    for path, content in zip(paths, files.values(), strict=True):
        write(content, path)
    options = zip(["--clinical", "--clinical", "--sets", "--signature"], paths[1:], strict=True)
    monkeypatch.chdir(tmp_path)
    line = ["study", paths[0], *chain(*options), "--group", "kind", "-o", "E/M"]
    assert CliRunner().invoke(app, line, catch_exceptions=False).exit_code == 0
    page = (tmp_path / "E/M/report.html").read_text(encoding="utf-8")
    assert "Private" not in page
    assert all(words in page for words in ("<dd>data.tsv</dd>", "data.tsv (2) was", "data.tsv (3) was", "<td>E/M</td>"))
