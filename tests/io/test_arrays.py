"""CEL and CDF files of a made-up chip, and RMA."""

import contextlib
import struct

import numpy as np
import pytest
from damage import damaged
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import emtscope
from emtscope.io.expression.affymetrix.cdf import read_cdf
from emtscope.io.expression.affymetrix.cel import read_cel
from emtscope.io.expression.affymetrix.rma import median_polish, normalise_quantiles

ROWS, COLUMNS = 60, 22
LEVEL = np.linspace(0, 11, ROWS)


def scan(seed):
    """Each row of the chip is a probe set, with mismatch probes in the odd columns."""
    rng = np.random.default_rng(seed)
    signal = 2 ** (LEVEL[:, None] + rng.normal(0, 0.2, (ROWS, COLUMNS))) * (np.arange(COLUMNS) % 2 == 0)
    return np.round(2 * (signal + rng.normal(100, 8, (ROWS, COLUMNS)))) / 2


def sized(content, order, width=1):
    return struct.pack(f"{order}I", len(content) // width) + content


def wide(text):
    return sized(text.encode("utf-16-be"), ">", 2)


def text_cel(values, chip="Toy"):
    cells = "".join(f"{x}\t{y}\t{value}\t1.0\t9\r\n" for (y, x), value in np.ndenumerate(values))
    header = f"Cols={COLUMNS}\r\nRows={ROWS}\r\nDatHeader=\x14 {chip}.1sq \x14"
    return f"[CEL]\r\n[HEADER]\r\n{header}\r\n[INTENSITY]\r\nCellHeader=X\tY\tMEAN\r\n{cells}\r\n[MASKS]\r\n".encode()


def binary_cel(values):
    texts = sized(f"Cols={COLUMNS}\nRows={ROWS}\n Toy.1sq".encode(), "<") + sized(b"", "<") * 2
    cells = b"".join(struct.pack("<ffh", value, 1, 9) for value in values.flat)
    return struct.pack("<5I", 64, 4, COLUMNS, ROWS, values.size) + texts + bytes(16) + cells


def calvin_cel(values):
    sizes = {"affymetrix-cel-rows": ROWS, "affymetrix-cel-cols": COLUMNS}
    header = sized(b"", ">") * 4 + struct.pack(">I", 2)
    header += b"".join(wide(name) + sized(struct.pack(">I", n), ">") + wide("int") for name, n in sizes.items())
    group = 10 + len(header)
    data_set = struct.pack(">II", group + 20 + len(wide("Intensity")), 0) + wide("Intensity")
    start = struct.pack(">BBII", 59, 1, 1, group) + header + struct.pack(">III", 0, group + 12, 1)
    return start + data_set + values.astype(">f4").tobytes()


def text_cdf():
    blocks = "".join(
        f"[Unit{y}]\nName=NONE\n\n[Unit{y}_Block1]\nName=s{y:02}_at\nNumCells={COLUMNS}\nCellHeader=X\tY\tPBASE\tTBASE\n"
        + "".join(f"Cell{x + 1}={x}\t{y}\t{'TA'[x % 2]}\tA\n" for x in range(COLUMNS))
        for y in range(ROWS)
    )
    return f"[CDF]\n[Chip]\nName=Toy\nRows={ROWS}\nCols={COLUMNS}\nNumberOfUnits={ROWS}\n{blocks}".encode()


def binary_cdf():
    units = [
        struct.pack("<7xI9x4xI74x", 1, COLUMNS)
        + b"".join(struct.pack("<4xHH4x2s", x, y, b"AA" if x % 2 else b"ta") for x in range(COLUMNS))
        for y in range(ROWS)
    ]
    start = struct.pack("<IIHHIII", 67, 1, COLUMNS, ROWS, ROWS, 0, 0)
    start += b"".join(struct.pack("64s", b"s%02d_at" % y) for y in range(ROWS))
    places = len(start) + 4 * ROWS + len(units[0]) * np.arange(ROWS)
    return start + places.astype("<u4").tobytes() + b"".join(units)


@pytest.mark.parametrize("written", [text_cel, binary_cel, calvin_cel])
def test_cel_formats(write, written):
    np.testing.assert_array_equal(read_cel(write(written(scan(0)))).intensity, scan(0))


@pytest.mark.parametrize("definition", [text_cdf, binary_cdf])
def test_rma_of_a_folder_recovers_the_simulated_levels(write, definition):
    for i, written in enumerate([text_cel, binary_cel, calvin_cel]):
        write(written(scan(i)), f"raw/GSM{i}_x.CEL")
    folder = write(definition(), "raw/chip.cdf").parent
    data = emtscope.read_expression(folder, clinical=write("id\tage\nGSM2\t70\nGSM0\t50\nGSM1\t60\n"))
    assert data.obs["age"].to_dict() == {"GSM0_x": 50, "GSM1_x": 60, "GSM2_x": 70}
    # Well above the background, RMA is the logarithm of the signal.
    np.testing.assert_allclose(data.X[:, LEVEL > 8] - LEVEL[LEVEL > 8], 0, atol=0.3)


def test_the_wrong_or_no_cdf_is_refused(run, write):
    cel, cdf = write(text_cel(scan(0), "ToyB"), "a.CEL"), write(text_cdf().replace(b"Toy", b"ToyA"), "chip.cdf")
    run("convert", cel).refused("--cdf", "ToyB")
    run("convert", cel, "--cdf", cdf).refused("a scan of ToyB")
    run("convert", write(binary_cel(scan(0))[:-50], "b.CEL"), "--cdf", cdf).refused("truncated")


def test_a_cdf_with_a_design_s_code_inside_is_known_by_its_file_name(run, write):
    cel, coded = write(text_cel(scan(0), "ToyB"), "a.CEL"), text_cdf().replace(b"Toy", b"9901_a01")
    assert len(run("convert", cel, "--cdf", write(coded, "ToyB.CDF")).table("expression")) == ROWS
    run("convert", cel, "--cdf", write(coded, "Other.CDF")).refused("a scan of ToyB")
    run("convert", cel, "--cdf", write(text_cdf().replace(b"Toy", b"ToyA"), "ToyB.CDF")).refused("a scan of ToyB")


def test_a_custom_cdf_for_the_chip_is_accepted(run, write):
    cel, cdf = (
        write(text_cel(scan(0), "Toy"), "a.CEL"),
        write(text_cdf().replace(b"Toy", b"Toy_Hs_ENTREZG"), "chip.cdf"),
    )
    assert len(run("convert", cel, "--cdf", cdf).table("expression")) == ROWS


@given(st.integers(0, 1000))
def test_median_polish_recovers_additive_effects_despite_an_outlier(seed):
    rng = np.random.default_rng(seed)
    of_array, of_probe = rng.normal(8, 2, (5, 1)), rng.normal(0, 1, 7)
    probes = of_array + of_probe
    probes[np.argmax(of_array), np.argmax(of_probe)] += 50
    np.testing.assert_allclose(median_polish(probes, np.array([0, 7])), of_array + np.median(of_probe))


@given(st.integers(0, 1000))
def test_quantile_normalisation_keeps_the_order_and_evens_the_distributions(seed):
    probes = np.random.default_rng(seed).lognormal([[0], [1], [3]], 1, (3, 20))
    before = probes.copy()
    normalise_quantiles(probes)
    np.testing.assert_array_equal(stats.rankdata(probes, axis=1), stats.rankdata(before, axis=1))
    np.testing.assert_allclose(np.sort(probes), np.tile(np.sort(before).mean(axis=0), (3, 1)))


@settings(max_examples=300)
@given(damaged([text_cel(scan(0)), binary_cel(scan(0)), calvin_cel(scan(0)), text_cdf(), binary_cdf()]))
def test_damaged_files_give_a_result_or_a_message(tmp_path, content):
    (path := tmp_path / "damaged").write_bytes(content)
    with contextlib.suppress(emtscope.InputError):
        assert np.isfinite(read_cel(path).intensity).all()
    with contextlib.suppress(emtscope.InputError):
        assert len(read_cdf(path).x)
