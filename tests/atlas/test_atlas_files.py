"""The atlas commands, saved atlases, and a study's pathways and placement."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from atlas_cohorts import SETS, cohort
from matplotlib.figure import Figure

import emtscope
from emtscope.atlas.labels import gather_labels
from emtscope.atlas.placing.profile import sample_profile
from emtscope.core.origin import checksum
from emtscope.genes.reference import exon_lengths

SAVED = Path(__file__).parents[1] / "fixtures" / "atlas_format_1"
A, B, NEW = cohort(40, 1, 0), cohort(30, 2, 0), cohort(60, 1, 1)


@pytest.fixture
def fit_command(run, write):
    files = [write(A[0], "a.tsv"), write(B[0], "b.tsv")]
    clinical = ["--clinical", write(B[1], "b_info.tsv"), "--clinical", write(A[1], "a_info.tsv")]
    return lambda *more, **keywords: run("atlas", "fit", *files, *clinical, *more, **{"out": "fit"} | keywords)


def draw(part):
    """Draw every figure of a part without saving it, and give their names."""
    pictures = [picture for section in part.sections() for picture in section.pictures]
    for panel in (panel for picture in pictures for panel in picture.panels):
        panel(Figure().subplots())
    return [picture.name for picture in pictures]


def test_fit_share_and_place(fit_command, run, write, tmp_path):
    done = fit_command("--seed", 3, report=True)
    coordinates = done.table("coordinates")
    assert coordinates.columns[:4].tolist() == ["cohort", "x", "y", "PC1"]
    assert coordinates["cohort"].value_counts().to_dict() == {"a": 40, "b": 30}
    assert json.loads((done.folder / "run.json").read_text())["seed"] == 3
    with zipfile.ZipFile(done.folder / "atlas.zip") as archive:
        archive.extractall(tmp_path / "sent")
    gmt = write("".join(f"{name}\tna\t" + "\t".join(genes) + "\n" for name, genes in SETS.items()), "sets.gmt")
    placed = run("atlas", "place", write(B[0].iloc[:, [4]]), "--atlas", tmp_path / "sent/atlas", "--sets", gmt)
    pd.testing.assert_frame_equal(placed.table("coordinates").iloc[:, 1:], coordinates.iloc[[44], 1:], check_exact=True)
    assert placed.table("asis").columns.tolist() == placed.table("neighbourhood")["set"].tolist() == list(SETS)
    assert re.search(r"They vote for er \w+ \([345] of 5, balanced accuracy \d+%\)", placed.said)
    run("atlas", "place", tmp_path / "a.tsv", "--atlas", done.folder, out="fit").refused("another folder")
    run("atlas", "place", tmp_path / "a.tsv", "--atlas", done.folder / "atlas.zip").refused("Unpack it")
    run("atlas", "place", tmp_path / "a.tsv", "--atlas", done.folder, "--profile", "nobody").refused("'nobody'")


def test_an_atlas_holds_names_profiles_and_other_columns_only_if_asked(fit_command):
    def holds(folder):
        atlas, packed = emtscope.read_atlas(folder), (folder / "atlas.zip").read_bytes()
        with np.load(folder / "atlas.npz") as arrays:
            most_rows = max(len(array) for array in arrays.values() if array.shape[1:] == (400,))
        return A[0].columns[0].encode() in packed, most_rows, atlas.reference.labels.columns.tolist()

    assert holds(fit_command().folder) == (False, 70 // 3, ["cohort", "er"])
    asked = fit_command("--keep-names", "--keep-profiles", "--labels", "ARM")
    assert holds(asked.folder) == (True, 70, ["cohort", "arm"])
    assert holds(fit_command("--labels", "").folder)[2] == ["cohort"]


def test_a_table_of_cohorts_gives_the_same_atlas_and_must_not_repeat_a_patient(fit_command, run, write):
    expected = fit_command().table("coordinates")
    rows = "cohort\texpression\tclinical\na\ta.tsv\ta_info.tsv\nb\tb.tsv\tb_info.tsv\n"
    done = run("atlas", "fit", "--cohorts", write(rows, "cohorts.tsv"))
    pd.testing.assert_frame_equal(done.table("coordinates"), expected)
    assert "Which labels can it predict? It predicts er (balanced accuracy" in done.said
    run("atlas", "fit", "--cohorts", write(rows + "c\ta.tsv\t\n", "again.tsv")).refused("a and c share 40 patients")
    with pytest.warns(emtscope.EmtscopeWarning, match="accuracy is optimistic"):
        emtscope.fit_atlas([A[0], A[0]])


def test_a_clinical_table_must_describe_some_cohort(fit_command, write):
    fit_command("--clinical", write(NEW[1], "stray.tsv")).refused("stray.tsv")
    fit_command("--where", "size>3").refused("Error: a: ", "size")


@pytest.mark.parametrize("recipe", ["projected", "paper"])
def test_a_saved_atlas_gives_the_same(recipe, tmp_path):
    fit = emtscope.fit_atlas([A[0], B[0]], recipe=recipe, radius=2)
    emtscope.write_atlas(fit, tmp_path / "atlas")
    before, after = (emtscope.place_in_atlas(NEW[0], atlas, sets=SETS) for atlas in (fit, tmp_path / "atlas"))
    pd.testing.assert_frame_equal(before.coordinates, after.coordinates, check_exact=True)
    pd.testing.assert_frame_equal(before.pathways.neighbourhood, after.pathways.neighbourhood)


def test_an_atlas_of_format_1_opens():
    placement = emtscope.place_in_atlas(pd.read_csv(SAVED / "sample.tsv", sep="\t", index_col=0), SAVED, sets=SETS)
    stored = json.loads((SAVED / "answers.json").read_text())
    assert placement.coordinates.iloc[0][["x", "y"]].tolist() == pytest.approx(stored["place"])
    assert placement.status["misfit"].iloc[0] == pytest.approx(stored["misfit"])
    assert placement.calls[["label", "value", "voters"]].to_numpy().tolist() == [["er", "positive", 5]]
    assert placement.percentiles.empty
    for column in ("score", "mean", "sd"):
        assert placement.pathways.neighbourhood[column].tolist() == pytest.approx(stored[column])


def test_only_an_atlas_of_format_2_corrects_counts_by_built_in_lengths(counts, tmp_path):
    def place(data, units):
        return emtscope.place_in_atlas(data, tmp_path / "atlas", units=units).coordinates[["x", "y"]]

    emtscope.write_atlas(emtscope.fit_atlas(counts.join(counts[::-1].add_suffix("b") + 1)), tmp_path / "atlas")
    rates = counts.div(exon_lengths().reindex(counts.index, fill_value=exon_lengths().median()), axis=0)
    np.testing.assert_allclose(place(counts, "counts"), place(rates, "fpkm"), atol=0.01)
    assert not np.allclose(place(counts, "counts"), place(counts, "fpkm"), atol=0.01)
    fields = json.loads((file := tmp_path / "atlas" / "atlas.json").read_text())
    assert fields.pop("corrects_input")
    file.write_text(json.dumps(fields | {"format_version": 1}))
    np.testing.assert_array_equal(place(counts, "counts"), place(counts, "fpkm"))


def test_a_radius_past_any_map_is_refused(fit_command):
    fit_command("--radius", "1e300").refused("--radius", "1,000,000")


def test_cells_are_chosen_before_they_are_summed(run, write, counts, tmp_path):
    from anndata import AnnData

    rng = np.random.default_rng(0)
    molecules = np.vstack([rng.multinomial(30_000, column / column.sum(), 8) for _, column in counts.items()])
    cells = pd.DataFrame({"donor": [f"d{i // 4}" for i in range(96)], "kind": ["a", "b"] * 48})
    cells.index = [f"c{i}" for i in range(96)]
    AnnData(molecules.astype("float32"), cells[["donor"]], counts[[]]).write_h5ad(tmp_path / "cells.h5ad")
    options = "--clinical", write(cells.rename_axis("cell")[["kind"]]), "--pseudobulk", "donor", "--where", "kind=a"
    done = run("atlas", "fit", tmp_path / "cells.h5ad", "--single-cell", *options)
    assert len(done.table("coordinates")) == 24
    assert "Summed 48 cells" in done.said


@pytest.mark.parametrize(
    ("fields", "arrays", "words"),
    [
        ({"numbers_sha256": "0"}, {}, "another atlas"), ({"format_version": 3}, {}, "Upgrade"),
        ({"radius": -1}, {}, "radius"), ({"stable": ["NOTHING"]}, {}, "genes disagree"),
        ({"samples": ["one"]}, {}, "damaged"), ({"labels": {"cohort": ["a", "b"], "er": []}}, {}, "damaged"),
        ({}, {"points": np.zeros((3, 2))}, "wrong size"), ({}, {"misfit_limits": np.full((2, 2), np.nan)}, "finite"),
        ({}, {"scores": np.array([{}])}, "damaged"),
    ],
)  # fmt: skip
def test_a_damaged_atlas_gets_a_message(fields, arrays, words, tmp_path):
    folder = Path(shutil.copytree(SAVED, tmp_path / "atlas"))
    with np.load(SAVED / "atlas.npz") as stored:
        np.savez(folder / "atlas.npz", **dict(stored) | arrays)
    about = json.loads((SAVED / "atlas.json").read_text()) | {"numbers_sha256": checksum(folder / "atlas.npz")}
    (folder / "atlas.json").write_text(json.dumps(about | fields))
    with pytest.raises(emtscope.InputError, match=words):
        emtscope.read_atlas(folder)


def test_a_placement_draws_its_pathways_pairs_and_profiles():
    placement = emtscope.place_in_atlas(NEW[0], SAVED, sets=SETS, clinical=NEW[1], group="arm", profile="P1S1N007")
    assert (placement.close_pairs.first, placement.close_pairs.second) == ("a", "b")
    names = draw(placement.report)
    assert names == ["atlas_map_1", "pathway_maps_1", "pathway_maps_2", "close_pairs", "sample_profile_1"]
    assert emtscope.place_in_atlas(NEW[0], SAVED).profiled == tuple(NEW[0].columns[:3])
    with pytest.raises(emtscope.InputError, match="No sample is named"):
        sample_profile(placement, "nobody")


def test_python_never_writes_names_into_an_atlas_either(tmp_path):
    fit = emtscope.fit_atlas(A[0])
    emtscope.write_atlas(fit, tmp_path / "atlas")
    before = sorted((tmp_path / "atlas").iterdir())
    with pytest.raises(emtscope.InputError, match="another folder"):
        emtscope.place_in_atlas(NEW[0], fit).write(tmp_path / "atlas")
    assert sorted((tmp_path / "atlas").iterdir()) == before


def test_one_table_never_labels_two_cohorts_that_name_samples_alike(run, write):
    names = A[0].columns[:30]
    files = write(A[0], "a.tsv"), write(B[0].set_axis(names, axis=1), "b.tsv")
    info = write(A[1], "a_info.tsv")
    run("atlas", "fit", *files, "--clinical", info).refused("a_info.tsv", "one --clinical for each")
    assert len(run("atlas", "fit", *files, "--clinical", info, "--clinical", info).table("coordinates")) == 70


def test_a_label_may_repeat_its_heading():
    tables = {"a": pd.DataFrame({"ER status": ["ER+", "ER negative"]}), "b": pd.DataFrame({"er_status": ["Positive"]})}
    assert gather_labels(tables, None).iloc[:, 1].str.lower().tolist() == ["positive", "negative", "positive"]
