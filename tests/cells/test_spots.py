import numpy as np
import pytest
from scipy import io

import emtscope

HEADER = "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres\n"


@pytest.fixture(scope="module")
def spots():
    return emtscope.simulate_cells(12, shares={"A": (1, 1, 1)})


@pytest.fixture
def section(spots, write):
    def save(matrix, positions, header=HEADER, rows=slice(None)):
        folder = write("\n".join(spots.obs_names), f"{matrix}barcodes.tsv").parent
        write("\n".join(spots.var_names), f"{matrix}features.tsv")
        io.mmwrite(folder / f"{matrix.rpartition('/')[2]}matrix.mtx", spots.X.T)
        lines = [f"{name},{int(i > 1)},{i},0,{10 * i},{i % 3}\n" for i, name in enumerate(spots.obs_names)]
        return write(header + "".join(lines[::-1][rows]), positions)

    return save


@pytest.mark.parametrize(
    ("matrix", "positions", "header"),
    [
        ("s/outs/raw_feature_bc_matrix/", "s/outs/spatial/tissue_positions.csv", HEADER),
        ("s/GSM1_", "s/GSM1_tissue_positions_list.csv", ""),
    ],
)
def test_a_visium_folder_gets_axes_on_its_section_and_no_calls(spots, section, tmp_path, matrix, positions, header):
    section(matrix, positions, header)
    scores = emtscope.score(tmp_path / "s")
    assert scores.table[["call", "p_e"]].isna().all(axis=None)
    np.testing.assert_allclose(scores.table["e_axis"], emtscope.score(spots).table["e_axis"][2:])
    assert scores.cells.embeddings["spatial"].tolist() == [[i % 3, 10 * i] for i in range(2, 12)]
    assert "10 spots" in scores.summary()


def test_sections_keep_their_places_and_a_short_table_stops(section, run, tmp_path):
    for name in "AB":
        section(f"runs/{name}/filtered_feature_bc_matrix/", f"runs/{name}/spatial/tissue_positions.csv")
    assert emtscope.read_expression(tmp_path / "runs").obsm["spatial"].shape == (20, 2)
    run("mixture", tmp_path / "runs").refused("spots", "--no-spots")
    assert run("score", tmp_path / "runs", "--no-spots").table("scores")["call"].count() == 20
    section("runs/B/filtered_feature_bc_matrix/", "runs/B/spatial/tissue_positions.csv", rows=slice(5))
    run("score", tmp_path / "runs").refused("no position for 7 of the 12")


def test_being_spots_travels_with_an_anndata(spots):
    read = emtscope.read_expression(spots, spots=True)
    assert emtscope.score(read).cells.kind == "spots"
    assert emtscope.score(read, spots=False).cells.kind == "cells"
    assert emtscope.score(read, pseudobulk="true_state").facts.observation == "sample"
