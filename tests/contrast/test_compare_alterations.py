"""Mutations and copy number: their readers, who counts as assayed, and the tests."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import emtscope
from emtscope import InputError
from emtscope.contrast.dna.assays import samples_of
from emtscope.contrast.dna.effects import KINDS, SILENT, UNKNOWN, effect_code
from emtscope.contrast.dna.figures import oncoprint_rows

NAMES = [f"T{i}" for i in range(1, 9)]
EXPRESSION = pd.DataFrame(
    np.random.default_rng(0).normal(8, 1, (4, 8)) + np.c_[[0, 3, 6, 9]], ["VIM", "CDH1", "FN1", "ZEB1"], NAMES
).rename_axis("gene")
CLINICAL = pd.DataFrame({
    "sample": NAMES, "patient": [f"P{i}" for i in range(1, 9)], "risk": ["low"] * 4 + ["high"] * 4,
    "sequenced": ["yes"] * 7 + ["no"],
})  # fmt: skip
# P4 and P8 have no row, and P3 only a silent one.
MUTATIONS = """patient\tgene\teffect
P1\tKRAS\tmissense_variant
P2\tAPC\tstop_gained
P2\tAPC\tframeshift_variant
P3\tTP53\tsynonymous_variant
P5\tTP53\tmissense_variant;splice_region_variant
P6\tTP53\tsplice_donor_variant
P7\tTP53\tstop_gained
P7\tKRAS\tmissense_variant
P99\tBRAF\tmissense_variant
"""
MAF = """#version 2.4
Hugo_Symbol\tStart_Position\tVariant_Classification\tTumor_Sample_Barcode\tFILTER\tMutation_Status\tNote
KRAS\t10\tMissense_Mutation\tT1\tPASS\tSomatic\t
KRAS\t10\tMissense_Mutation\tT1\tPASS\tSomatic\tagain
APC\t20\tNonsense_Mutation\tT2\tPASS\t\t
APC\t21\tFrame_Shift_Del\tT2\tPASS\t\t
TP53\t30\t5'UTR\tT3\tPASS\t\t
TP53\t31\tMissense_Mutation\tT3\tpanel_of_normals\t\t
BRCA2\t40\tMissense_Mutation\tT4\tPASS\tGermline\t
Hugo_Symbol\tStart_Position\tVariant_Classification\tTumor_Sample_Barcode\tFILTER\tMutation_Status\tNote
TP53\t32\tMissense_Mutation\tT5\tPASS\t\t
TP53\t33\tSplice_Site\tT6\tPASS\t\t
TP53\t34\tNonsense_Mutation\tT7\tPASS\t\t
KRAS\t10\tMissense_Mutation\tT7\tPASS\t\t
"""
LESIONS = """Unique Name\tDescriptor\tWide Peak Limits\tq values\tAmplitude Threshold\tT1\tT2\tT3\tT5\tT6\tT7\t
Amplification Peak  1\t8q24  \tchr8:1-2(probes 1:2)\t1e-9\t0: t<0.1; 1: 0.1<t< 0.9; 2: t>0.9\t0\t0\t0\t1\t2\t1\t
Deletion Peak  1\t9p21  \tchr9:1-2(probes 3:4)\t0.01\t0: t>-0.1; 1: 0.1>t> -1.3; 2: t< -1.3\t2\t1\t0\t0\t\t0\t
Amplification Peak  1 - CN values\t8q24\tchr8\t1e-9\tActual Copy Change Given\t0\t-0.2\t0.01\t0.5\t1.6\t0.3\t
Deletion Peak  1 - CN values\t9p21\tchr9\t0.01\tActual Copy Change Given\t-1.4\t-0.3\t0\t0\t0\t0.2\t
"""
BY_GENE = """Gene Symbol\tLocus ID\tCytoband\tP1\tP2\tP3\tP5\tP6\tP7
MYC\t4609\t8q24\t0\t-1\t0\t1\t2\t1
CDKN2A\t1029\t9p21\t-2\t-1\t0\t0\tNA\t0
"""
COUNTS = ["case", "case_assayed", "baseline", "baseline_assayed"]


def compare(clinical=CLINICAL, **keywords):
    return emtscope.compare(EXPRESSION, clinical, group="risk", units="array", scale="log2", **keywords)


@pytest.mark.parametrize(
    "content", [MUTATIONS, MAF, "Cohort A\n\n" + MUTATIONS.upper().replace("\t", ",").replace("\n", "\r\n")]
)
def test_patients_without_a_row_are_not_wild_type(content, write):
    found = compare(mutations=write(content)).mutations
    assert found.table.set_index("gene")[COUNTS].T.to_dict("list") == {
        "TP53": [3, 3, 0, 3], "KRAS": [1, 3, 1, 3], "APC": [0, 3, 1, 3],
    }  # fmt: skip
    assert list(found.table["p"]) == pytest.approx([0.1, 1, 1])
    assert found.table["q"].isna().all() and not found.table["tested"].any()
    assert (list(found.patients["burden"]), found.unassayed) == ([1, 2, 0, 1, 1, 2], 2)
    assert [found.kinds[code - 1] for code in found.calls[0, 3:]] == ["missense", "splice site", "nonsense"]
    assert found.kinds[found.calls[2, 1] - 1] == "several"


def test_patients_serve_where_dna_samples_have_their_own_names(write):
    frame = pd.read_csv(write(MUTATIONS), sep="\t")
    found = compare(mutations=frame.assign(sample="DNA-" + frame["patient"])).mutations
    pd.testing.assert_frame_equal(found.table, compare(mutations=frame).mutations.table)


def test_what_no_split_could_make_significant_does_not_count_in_the_correction():
    rng, names = np.random.default_rng(0), [f"T{i}" for i in range(20)]
    mutated = rng.random((40, 20)) < np.linspace(0.03, 0.97, 40)[:, None]
    rows = [(names[j], f"G{i}", "missense") for i, j in np.argwhere(mutated)]
    table = emtscope.compare(
        pd.DataFrame(rng.normal(8, 1, (30, 20)), [f"G{i}" for i in range(30)], names),
        pd.Series(["high"] * 7 + ["low"] * 13, names, name="risk"),
        group="risk", units="array", scale="log2", assayed="all",
        mutations=pd.DataFrame(rows, columns=["patient", "gene", "effect"]),
    ).mutations.table  # fmt: skip
    lowest = [
        min(stats.fisher_exact([[a, 7 - a], [n - a, 13 - n + a]])[1] for a in range(max(0, n - 13), min(n, 7) + 1))
        for n in table["case"] + table["baseline"]
    ]
    assert table["tested"].tolist() == [p < 0.05 for p in lowest]
    assert 0 < len(tested := table[table["tested"]]) < len(table)
    assert list(tested["q"]) == pytest.approx(stats.false_discovery_control(tested["p"]))


def test_the_oncoprint_shows_a_gene_for_its_test_only_if_that_survives_correction():
    table = pd.DataFrame({"gene": list("ABCD"), "case": [5, 9, 4, 20], "baseline": 0, "q": [0.01, 0.02, 0.3, 1]})
    assert list(oncoprint_rows(SimpleNamespace(table=table))) == [0, 1, 3, 2]


def test_a_column_can_say_who_was_sequenced(write):
    result = compare(mutations=write(MUTATIONS), assayed="sequenced")
    assert list(result.mutations.table.loc[0, COUNTS]) == [3, 3, 0, 4]
    assert any("counts as wild type 1 patient" in note for note in result.notes)
    unsure = compare(CLINICAL.assign(sequenced=[None, *[1] * 7]), mutations=write(MUTATIONS), assayed="sequenced")
    assert list(unsure.mutations.patients["patient"]) == list(CLINICAL["patient"][1:])


@given(st.lists(st.tuples(st.integers(1, 8), st.sampled_from("ABC"), st.sampled_from(["Silent", "missense"]))))
def test_counts_and_tests_equal_those_of_a_plain_loop(rows):
    rows += [(patient, "A", "Intron") for patient in (1, 2, 5, 6)]
    frame = pd.DataFrame([(f"P{i}", gene, effect) for i, gene, effect in rows], columns=["patient", "gene", "effect"])
    table = compare(mutations=frame).mutations.table
    assert set(table["gene"]) == {gene for _, gene, effect in rows if effect == "missense"}
    for row in table.itertuples():
        hit = {i for i, gene, effect in rows if gene == row.gene and effect == "missense"}
        sides = [{i for i, *_ in rows if (i > 4) == high} for high in (True, False)]
        assert [row.case, row.baseline] == [len(side & hit) for side in sides]
        assert row.p == pytest.approx(stats.fisher_exact([[len(side & hit), len(side - hit)] for side in sides]).pvalue)


@pytest.mark.parametrize(
    ("effects", "kind"),
    [
        ("Missense_Mutation|nonsynonymous SNV|missense_variant&NMD_transcript_variant", "missense"),
        ("In_Frame_Del|nonframeshift deletion|disruptive_inframe_insertion", "in-frame"),
        ("Nonstop_Mutation|Translation_Start_Site|stoploss|start_lost", "start or stop lost"),
        ("Splice_Site|splicing|splice_acceptor_variant,intron_variant", "splice site"),
        ("Frame_Shift_Ins|frameshift deletion", "frameshift"),
        ("Nonsense_Mutation|stopgain|splice_region_variant;stop_gained", "nonsense"),
        (
            "Silent|synonymous SNV|3'Flank|IGR|RNA|Splice_Region|splice_donor_5th_base_variant|SPLICE_SITE_REGION",
            SILENT,
        ),
        ("HIGH|SNP|internal_tandem_duplication|p.G12D|", UNKNOWN),
    ],
)
def test_effects_in_each_vocabulary(effects, kind):
    assert {effect_code(effect) for effect in effects.split("|")} == {KINDS.index(kind) + 1 if kind in KINDS else kind}


def test_barcodes_find_only_their_own_tissue():
    names = ["TCGA-AA-0001-01", "TCGA-AA-0002-01A", "TCGA-AA-0003-11", "TCGA-AA-0004", "TCGA-AA-0005-01"]
    samples = pd.DataFrame({"patient": [name[:12] for name in names]}, pd.Index(names, name="sample"))
    ids = {
        "TCGA-AA-0001-01A-11D-0001-01": 0, "TCGA.AA.0001.01B": 0, "TCGA-AA-0002": 1, "TCGA-AA-0003": -1,
        "TCGA-AA-0003-01A": -1, "TCGA-AA-0004-10A": -1, "TCGA-AA-0004-01A": 3, "TCGA-AA-0005-06A": -1,
    }  # fmt: skip
    assert list(samples_of("a file", list(ids), samples, None)) == list(ids.values())


def test_numbers_that_could_be_samples_or_patients_are_refused():
    samples = pd.DataFrame({"patient": ["2", "1"]}, pd.Index(["1", "2"], name="sample"))
    with pytest.raises(InputError, match="'1' could mean the sample 1 or 2"):
        samples_of("a file", ["1", "2"], samples, None)


def test_lesions_are_read_without_their_raw_values(write):
    table = compare(copy_number=write(LESIONS)).copy_number.table
    assert table[["cytoband", "type", *COUNTS]].to_numpy().tolist() == [
        ["8q24", "gain", 3, 3, 0, 3], ["9p21", "loss", 0, 2, 2, 3],
    ]  # fmt: skip
    assert list(table["p"]) == pytest.approx([0.1, 0.4])


def test_genes_are_tested_for_gain_and_for_loss(write):
    found = compare(copy_number=write(BY_GENE)).copy_number
    assert found.table.set_index(["feature", "type"])[COUNTS].T.to_dict("list") == {
        ("MYC", "gain"): [3, 3, 0, 3], ("MYC", "loss"): [0, 3, 1, 3],
        ("CDKN2A", "gain"): [0, 2, 0, 3], ("CDKN2A", "loss"): [0, 2, 2, 3],
    }  # fmt: skip
    assert [found.kinds[code - 1] for code in found.calls[0, 3:]] == ["gain", "high gain", "gain"]
    for index in (None, 0):
        frame = pd.read_csv(write(BY_GENE), sep="\t", index_col=index)
        pd.testing.assert_frame_equal(compare(copy_number=frame).copy_number.table, found.table, check_dtype=False)


@pytest.mark.parametrize(
    ("option", "content", "said"),
    [
        ("mutations", MUTATIONS.replace("\nP", "\nQ"), "No identifier in .* it has Q1, Q2, Q3.*the samples are T1"),
        ("mutations", MUTATIONS.replace("P5", "Q5").replace("P6", "Q6"), "covers 1 patient of the group 'high'"),
        ("mutations", MUTATIONS.replace("effect", "impact"), "no column for the effect"),
        ("mutations", MUTATIONS.replace("missense_variant", "MODERATE"), "not understood in 3 rows: MODERATE"),
        ("mutations", MUTATIONS + "P1\tAP", "line 11: 2 cells"),
        ("mutations", MAF.replace("PASS", "germline_risk"), "no somatic mutation"),
        ("copy_number", BY_GENE.replace("\t2\t", "\t0.73\t"), "0.73 for MYC in P6"),
        ("copy_number", BY_GENE.replace("\tP", "\tQ"), "No identifier in"),
        ("copy_number", MUTATIONS, "holds no copy-number calls"),
    ],
)
def test_bad_files_get_a_message(option, content, said, write):
    with pytest.raises(InputError, match=said):
        compare(**{option: write(content)})


def test_groups_of_the_same_patients_are_not_tested_as_independent(write):
    with pytest.raises(InputError, match="are in both groups"):
        compare(CLINICAL.assign(patient=["P1", "P2", "P3", "P4"] * 2), paired="patient", mutations=write(MUTATIONS))
    with pytest.raises(InputError, match="yes and no"):
        compare(mutations=write(MUTATIONS), assayed="risk")


@pytest.mark.parametrize(
    "mutations", [MAF, "patient,gene,effect\nP1,A,Silent\nP2,A,Silent\nP5,A,Silent\nP6,A,Silent\n"]
)
def test_the_command_draws_oncoprints_and_keeps_text_as_text(mutations, run, write):
    clinical = write(CLINICAL.replace("high", "<b>$\\high$"), "clinical.tsv")
    files = ["--mutations", write(mutations, "a.maf"), "--copy-number", write(LESIONS, "lesions.txt")]
    done = run("compare", write(EXPRESSION), "--clinical", clinical, "--group", "risk", *files, report=True)
    assert len(done.table("mutations")) == (3 if mutations == MAF else 0)
    assert len(done.table("copy_number")) == 2
    assert "only large differences can be found" in done.said
    assert (done.folder / "mutation_oncoprint.png").exists() == (mutations == MAF)
    assert (done.folder / "copy_number_oncoprint.pdf").exists()
    assert "<b>" not in (done.folder / "report.html").read_text()


def test_python_writes_the_commands_tables_and_draws_from_the_result(run, write, tmp_path):
    data, clinical, maf = write(EXPRESSION), write(CLINICAL, "clinical.tsv"), write(MAF, "cohort.maf")
    done = run("compare", data, "--clinical", clinical, "--group", "risk", "--mutations", maf, "--coexpress", "VIM")
    with pytest.warns(emtscope.EmtscopeWarning, match="groups so small"):
        result = emtscope.compare(data, clinical, group="risk", mutations=maf, coexpress="VIM")
    folder = result.write(tmp_path / "python", report=False)
    assert {path.stem for path in done.folder.glob("*.tsv")} == set(result.tables)
    for path in done.folder.glob("*.tsv"):
        assert (folder / path.name).read_bytes() == path.read_bytes()
    assert "mutations" in emtscope.plot.burden(result).get_xlabel()
    assert "VIM" in emtscope.plot.coexpressed_genes(result).get_xlabel()
    with pytest.raises(emtscope.NotComputableError, match="no gsea"):
        emtscope.plot.enriched_sets(result)


def test_a_file_of_few_genes_does_not_show_who_was_sequenced():
    one = pd.DataFrame({"patient": ["P1", "P2", "P5", "P6", "P7"], "gene": "KRAS", "effect": "missense"})
    others = [
        (f"Q{i}", gene, "missense") for i in range(40) for gene, step in (("BRAF", 3), ("APC", 2)) if i % step == 0
    ]
    for rows in (one, pd.concat([one, pd.DataFrame(others, columns=one.columns)])):
        with pytest.raises(InputError, match=r"3 patients without a row could be either wild type.*assayed='all'"):
            compare(mutations=rows)
    assert list(compare(mutations=one, assayed="all").mutations.table.loc[0, COUNTS]) == [3, 4, 2, 4]


def test_numbers_of_copies_are_not_taken_for_calls():
    copies = pd.DataFrame([[2, 2, 1, 2, 2, 2, 1, 1], [2] * 8], pd.Index(["TP53", "APC"], name="gene"), NAMES)
    with pytest.raises(InputError, match="numbers of copies: 2 is its commonest"):
        compare(copy_number=copies)
    assert list(compare(copy_number=copies - 2).copy_number.table.loc[0, COUNTS]) == [2, 4, 1, 4]


def counted(found, name):
    return found.table.set_index(name)[COUNTS].T.to_dict("list")


def test_annovar_s_two_columns_of_effects(write):
    rows = [
        ("exonic", "KRAS", "nonsynonymous SNV", "T1"),
        ("splicing", "TP53", ".", "T5"),
        ("exonic", "TP53", "stopgain", "T6"),
        ("UTR3", "KRAS", ".", "T2"),
        ("ncRNA_exonic", "H19", "", "T7"),
        ("exonic", "KRAS", "synonymous SNV", "T3"),
    ]
    table = pd.DataFrame(rows, columns=["Func.refGene", "Gene.refGene", "ExonicFunc.refGene", "Tumor_Sample_Barcode"])
    assert counted(compare(mutations=write(table)).mutations, "gene") == {"TP53": [2, 3, 0, 3], "KRAS": [0, 3, 1, 3]}


def test_a_maf_s_own_list_of_samples_and_its_refuted_calls(write):
    maf = (
        f"#sequenced_samples: {' '.join(NAMES[:7])}\n"
        "Hugo_Symbol\tTumor_Sample_Barcode\tVariant_Classification\tMutation_Status\tValidation_Status\n"
        "APC\tT5\tMissense_Mutation\tSomatic\tUntested\nKRAS\tT5\tMissense_Mutation\tNone\tUntested\n"
        "BRAF\tT1\tMissense_Mutation\tSomatic\tRedacted\nNRAS\tT1\tMissense_Mutation\tSomatic\tInvalid\n"
    )
    assert counted(compare(mutations=write(maf)).mutations, "gene") == {"APC": [1, 3, 0, 4]}


def test_copy_number_as_cbioportal_writes_it(write):
    wide = pd.DataFrame([[0, -1, 0, 0, 1, 2, 1, 0], [-2, -1, 0, 0, 0, 0, 0, 0]], ["MYC", "PTEN"], NAMES)
    wide = wide.rename_axis("Hugo_Symbol")
    long = wide.reset_index().melt("Hugo_Symbol", var_name="Sample_Id", value_name="Value").assign(Entrez_Gene_Id=7)
    expected = compare(copy_number=write(wide)).copy_number.table
    assert expected.set_index(["feature", "type"]).loc[("PTEN", "loss"), COUNTS].tolist() == [0, 4, 2, 4]
    for table in (long, wide.replace(-2, -1.5)):
        pd.testing.assert_frame_equal(compare(copy_number=write(table)).copy_number.table, expected)
