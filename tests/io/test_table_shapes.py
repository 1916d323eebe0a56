"""Whatever else a table holds, and however it is laid out, its samples are read and nothing else is."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import emtscope
from emtscope.cohort.load import read_values

SMALL = pd.DataFrame(
    {"kiwi": [900, 40, 700, 5, 1200, 30], "plum": [20, 5000, 9, 310, 44, 2600], "fig": [400, 800, 260, 60, 500, 700]},
    pd.Index(["CDH1", "VIM", "CLDN7", "ZEB1", "KRT19", "FN1"], name="gene"),
)
ENSEMBL = [f"ENSG00000{number}" for number in ("039068", "026025", "181885", "148516", "171345", "115414")]


@pytest.fixture(scope="module")
def large(counts):
    return counts.iloc[::6, :4].set_axis(["kiwi", "plum", "fig", "lime"], axis=1).rename_axis("gene")


@pytest.fixture(params=["small", "large"])
def table(request, large):
    return SMALL if request.param == "small" else large


def assert_read(source, expected, **options):
    data = emtscope.read_expression(source, **options)
    assert data.obs_names.tolist() == expected.columns.tolist()
    assert data.var["gene"].tolist() == expected.index.tolist()
    np.testing.assert_allclose(data.X, expected.T)
    return data


def results_of(program, values):
    """Invent the columns that a program writes about each gene."""
    rng, mean = np.random.default_rng(0), values.mean(axis=1)
    signed, p = np.resize([2.5, -1.5], len(mean)) * rng.uniform(0.5, 2, len(mean)), rng.uniform(size=len(mean))
    columns = {
        "limma": {
            "logFC": signed,
            "AveExpr": mean,
            "t": np.abs(signed) + 3,
            "P.Value": p,
            "adj.P.Val": p,
            "B": mean / 2,
        },
        "DESeq2": {"baseMean": mean, "log2FoldChange": signed, "lfcSE": p, "stat": signed, "pvalue": p, "padj": p},
        "edgeR": {"logFC": signed, "logCPM": np.log2(mean + 1), "F": signed**2, "LR": signed**2, "PValue": p, "FDR": p},
        "two contrasts": {"TGFb_vs_ctrl.log2FC": signed, "TGFb_vs_ctrl.padj": p, "TGFb_vs_ctrl.wald": signed},
        "names of its own": {"effect": signed, "gc": p},
        "summaries": {"SD": values.std(axis=1), "Max": values.max(axis=1), "Total": values.sum(axis=1), "Mean": mean},
    }
    return pd.DataFrame(columns[program], values.index)


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("program", ["limma", "DESeq2", "edgeR", "two contrasts", "names of its own", "summaries"])
def test_columns_about_the_genes_are_no_samples(write, table, program, first, logged):
    values = np.log2(table + 1) if logged else table
    assert_read(write(pd.concat([values, results_of(program, values)][:: -1 if first else 1], axis=1)), values)


@pytest.mark.parametrize("program", ["limma", "DESeq2", "edgeR"])
def test_results_without_samples_are_named(run, write, program):
    run("convert", write(results_of(program, SMALL))).refused("results of a test")


def test_a_column_of_lengths_under_any_name(write, large):
    assert_read(write(large.assign(bp=np.random.default_rng(0).integers(300, 9000, len(large)))), large)


@pytest.mark.parametrize("names", [["PR", "SD", "PD"], ["Max", "Min", "Total"], ["A", "B", "C"], ["T", "N", "F"]])
@pytest.mark.parametrize("logged", [False, True])
def test_samples_may_bear_the_names_of_statistics(write, large, names, logged):
    values = (np.log2(large + 1) if logged else large).set_axis([*names, "other"], axis=1)
    assert_read(write(values), values)
    assert_read(write(values.assign(padj=0.5)), values)


def test_empty_and_failed_samples_stay(write, large):
    values = large.assign(blank=np.random.default_rng(0).poisson(0.05, len(large)), nothing=0)
    assert_read(write(values), values)


@pytest.mark.parametrize(
    "columns",
    [
        {"class_code": "-", "coverage": 7.5, "FPKM": 1, "FPKM_conf_lo": 0.9, "FPKM_conf_hi": 1.1, "FPKM_status": "OK"},
        {"Reference": "chr1", "Start": 30, "Coverage": 7.5, "FPKM": 0.4, "TPM": 1},
        {"TPM": 1, "TPM_ci_lower_bound": 0.9, "TPM_ci_upper_bound": 1.1},
    ],
)
def test_files_of_one_sample_are_named_by_their_folders(write, columns):
    paths = [
        write(
            pd.DataFrame({k: v if isinstance(v, str) else v * values for k, v in columns.items()}), f"{name}/out/g.tab"
        )
        for name, values in SMALL.items()
    ]
    assert_read(paths, SMALL)


def test_htseq_with_gene_names(run, write):
    for name, values in SMALL.items():
        rows = "".join(f"{id}\t{gene}\t{value}\n" for id, (gene, value) in zip(ENSEMBL, values.items(), strict=True))
        path = write(rows + "__no_feature\t\t500\n", f"htseq/{name}.htseq.txt")
    assert_read(path.parent, SMALL.sort_index(axis=1))
    run("convert", write(rows.replace("\n", "\t7\n"))).refused("Add a header row")


def test_kallisto(write):
    ids = [f"ENST{i:011}.1" for i in range(len(SMALL))]
    for name, values in SMALL.items():
        columns = {"target_id": ids, "length": 900, "eff_length": 750.5, "est_counts": values, "tpm": values / 8}
        path = write(pd.DataFrame(columns).reset_index(drop=True), f"kallisto/{name}/abundance.tsv")
    genes = write(pd.DataFrame({"transcript_id": ids, "gene_name": SMALL.index}), "tx2gene.tsv")
    assert_read(path.parents[1], SMALL.sort_index(axis=1) / 8, platform=genes)
    assert_read(path.parents[1], SMALL.sort_index(axis=1), platform=genes, units="counts")


def test_the_columns_of_tcgabiolinks(write):
    factors = {
        "unstranded": 1,
        "stranded_first": 0.5,
        "tpm_unstranded": 3,
        "fpkm_unstranded": 4,
        "fpkm_uq_unstranded": 5,
    }
    path = write(pd.concat([(SMALL * factor).add_prefix(f"{kind}_") for kind, factor in factors.items()], axis=1))
    for units, factor in ((None, 1), ("umi", 1), ("tpm", 3), ("fpkm", 4)):
        assert_read(path, SMALL * factor, units=units)


def test_advice_to_give_units_works(run, write):
    path = write(pd.concat([SMALL.add_suffix("_count"), (SMALL / 8).add_suffix("_TPM")], axis=1).assign(exons=7))
    run("convert", path).refused("--units")
    assert "exons" in assert_read(path, SMALL, units="counts").uns["emtscope"]["notes"][0]
    assert_read(path, SMALL / 8, units="tpm")


def test_a_sample_s_second_column_is_no_second_sample(write):
    assert_read(write(pd.concat([SMALL, (SMALL / [1.1, 0.8, 3]).add_prefix("norm.")], axis=1)), SMALL)
    fpkm = SMALL.add_prefix("FPKM.")
    assert_read(write(pd.concat([(SMALL * 1.5).add_prefix("cov."), fpkm], axis=1)), fpkm)


@pytest.mark.parametrize("ids", [["MSTRG.2"] * 6, ENSEMBL, [*ENSEMBL[:4], "MSTRG.1", "STRG.22.1"]])
def test_stringtie_names(write, ids):
    assert_read(write(SMALL.set_axis([f"{id}|{gene}" for id, gene in zip(ids, SMALL.index, strict=True)])), SMALL)


def melted(values):
    return values.reset_index().melt("gene", var_name="sample", value_name="count")


@given(st.permutations(["gene", "sample", "count", "arm", "age", "biotype"]), st.integers(0, 99))
def test_long_tables_in_any_order(tmp_path, columns, seed):
    long = melted(SMALL).sample(frac=1, random_state=seed)
    long = long.assign(arm=long["sample"].eq("fig"), age=long["sample"].map({"kiwi": 50, "plum": 61, "fig": 72.5}))
    long.assign(biotype="coding")[columns].to_csv(tmp_path / "long.csv", index=False)
    data = emtscope.read_expression(tmp_path / "long.csv")
    assert data.shape == (3, 6)
    np.testing.assert_array_equal(data.to_df().loc[SMALL.columns, SMALL.index], SMALL.T)
    assert data.obs.loc["fig", "age"] == 72.5


def test_long_tables_of_other_kinds(write, table):
    long = melted(table)
    assert_read(write(long), table)
    assert_read(write(long.assign(TPM=long["count"] / 8)), table, units="counts")
    numbers = {name: i + 1 for i, name in enumerate(table)}
    assert_read(
        write(long.assign(sample=long["sample"].map(numbers))), table.rename(columns=numbers).rename(columns=str)
    )
    twice = pd.concat([long.assign(day="before"), long.assign(day="after", count=long["count"] * 2)], ignore_index=True)
    assert_read(write(twice), pd.concat([table.add_suffix(" before"), 2 * table.add_suffix(" after")], axis=1))
    assert_read(
        write(long.drop(index=len(long) - 1)), table.mask(np.arange(table.size).reshape(table.shape) == table.size - 1)
    )


def test_a_long_dataframe_is_scored_as_the_wide_one(counts):
    few = counts.iloc[:, :3].rename_axis("gene")
    pd.testing.assert_frame_equal(emtscope.score(melted(few)).table, emtscope.score(few).table)


def test_rows_of_different_samples_are_never_summed(run, write, large):
    long = melted(large)
    run("convert", write(long.drop(columns="sample"))).refused("4 times over")
    run("convert", write(pd.concat([long, long], ignore_index=True))).refused("several rows for one gene", "kiwi")
    run("convert", write(long.assign(other=long["count"] * 1.5))).refused("one column of values")
    scattered = long.assign(sample=[f"cell{i % 501}" for i in range(len(long))]).iloc[1:].reset_index(drop=True)
    run("convert", write(scattered)).refused("most combinations")


def test_the_transcripts_and_exons_of_a_gene_are_no_samples(run, write):
    halves = pd.concat([SMALL / 2] * 2).sort_index(kind="stable")
    for table in (halves, halves.assign(isoform=[f"tx{i}" for i in range(12)], kind=["coding", "other"] * 6)):
        ours = run("convert", write(table), "--units", "tpm").table("expression")
        np.testing.assert_array_equal(ours.loc[SMALL.index], SMALL)


ABOUT = "group\tctrl\tctrl\tTGFb\nage\t50\t61\t72\nsex\tf\tNA\tm\n"


@pytest.mark.parametrize("rows", [ABOUT[:21], ABOUT, ABOUT[21:34] + ABOUT[:21]])
def test_rows_about_the_samples(write, rows):
    header, body = SMALL.to_csv(sep="\t").split("\n", 1)
    data = assert_read(write(f"{header}\n{rows}{body}"), SMALL)
    assert data.obs["group"].tolist() == ["ctrl", "ctrl", "TGFb"]
    frame = pd.read_csv(io.StringIO(f"{header}\n{rows}{body}"), sep="\t", index_col=0)
    assert read_values(frame, {}).values.tolist() == SMALL.T.to_numpy().tolist()


def test_groups_above_the_names_and_numbers_below_the_genes(write):
    data = assert_read(write("group\tctrl\tctrl\tTGFb\n" + SMALL.to_csv(sep="\t") + "os_days\t100\t200\t300\n"), SMALL)
    assert data.obs["os_days"].tolist() == [100, 200, 300]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("<Header>\nFileVersion,1.7\n</Header>\n\n<Code_Summary>\nCodeClass,Name,Count\n", "NanoString RCC"),
        (b"MuData (format-version=0.1.0;creator=muon)" + bytes(470) + b"\x89HDF\r\n", "MuData"),
        (b"IDAT\x03" + bytes(50), "IDAT"),
        (b"PAR1\x15\x04" + bytes(50), "Parquet"),
        ("@read1\n" + "ACGT" * 10 + "\n+\n" + "I" * 40 + "\n", "sequencing reads"),
    ],
)
def test_rare_formats_are_named(run, write, content, kind):
    run("convert", write(content)).refused(kind)


@pytest.fixture(scope="module")
def two_groups(counts):
    return counts.iloc[::6, :6].set_axis([f"{group}_{i}" for group in ("Control", "TGFb") for i in (1, 2, 3)], axis=1)


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize(
    "summaries",
    [
        lambda a, b: {"Control_mean": a.mean(axis=1), "Control_sd": a.std(axis=1), "TGFb_mean": b.mean(axis=1)},
        lambda a, b: {"avg": a.join(b).mean(axis=1), "rowMeans": a.mean(axis=1)},
        lambda a, b: {"Kontrolle": a.mean(axis=1).round(2), "behandelt": b.mean(axis=1).round(2)},
        lambda a, b: {"alle": a.join(b).sum(axis=1)},
        lambda a, b: {"A_vs_B_baseMean": a.join(b).mean(axis=1) * np.linspace(0.8, 1.2, len(a))},
        lambda a, b: {"diff": b.mean(axis=1) - a.mean(axis=1), "sig": np.arange(len(a)) % 9 // 8},
    ],
)
def test_summaries_of_the_samples_are_no_samples(write, two_groups, summaries, logged):
    values = np.log2(two_groups + 1) if logged else two_groups
    assert_read(write(values.assign(**summaries(values.iloc[:, :3], values.iloc[:, 3:]))), values)


def test_mixtures_and_a_table_of_means_are_samples(write, two_groups):
    mixed = two_groups.assign(mix=two_groups.mean(axis=1), half=two_groups.iloc[:, 2:4].mean(axis=1))
    for values in (mixed, two_groups.iloc[:, 2:4].set_axis(["Control_mean", "TGFb_mean"], axis=1)):
        assert_read(write(values), values)


@pytest.mark.parametrize("name", ["Detection Pval", "{}.Detection Pval", "Detection-{}"])
def test_illumina_s_detection_p_values(write, two_groups, name):
    values = (two_groups + 80.5).set_axis([f"ILMN_{1_650_000 + i}" for i in range(len(two_groups))])
    p = values.rank(ascending=False, pct=True) ** 8
    columns = [column for s in values for column in (values[s], p[s].rename(name.format(s)))]
    table = pd.concat(columns, axis=1).assign(SYMBOL=two_groups.index, CHROMOSOME="1").rename_axis("ID_REF")
    assert emtscope.read_expression(write(table)).obs_names.tolist() == values.columns.tolist()


def test_a_first_row_without_a_number_is_no_header(run, write):
    rows = "".join(f"{id}\t{value}\n" for id, value in zip(ENSEMBL[1:], SMALL["kiwi"][1:], strict=True))
    data = emtscope.read_expression(write(f"{ENSEMBL[0]}\tNA\n{rows}", "kiwi.txt"))
    assert data.obs_names.tolist() == ["kiwi"]
    run("convert", write(f"{ENSEMBL[0]}\t9OO\n{rows}", "kiwi.txt")).refused("9OO")
    run("convert", write(SMALL.to_csv(header=False).replace("900", "9OO"))).refused("Add a header row")
