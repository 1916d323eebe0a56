"""Differential expression, gene sets and co-expression, against R and against slow twins."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import emtscope
from emtscope import InputError, NotComputableError
from emtscope.contrast import enrichment
from emtscope.contrast.expression import edger
from emtscope.contrast.expression.counts import tmm_factors
from emtscope.contrast.expression.linear import fit_linear
from emtscope.datasets.simulate import marker_genes
from emtscope.genes.reference import typical

# make.R, in this folder, wrote the inputs and R's answers.
LIMMA = Path(__file__).parents[1] / "fixtures" / "limma"
MODELS = {
    "plain": {},
    "adjusted": {"covariates": ["batch", "quality"]},
    "paired": {"paired": "pair", "covariates": ["quality"]},
}
ARRAY = {"units": "array", "scale": "log2"}


def stored(name):
    return pd.read_csv(LIMMA / f"{name}.tsv", sep="\t", index_col=0)


def of_arms(data=None, samples=None, **keywords):
    data, samples = stored("logged") if data is None else data, stored("samples") if samples is None else samples
    return emtscope.compare(data, samples, **{"group": "arm", **ARRAY, **keywords})


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("method", ["limma", "limma-trend", "voom", "edger"])
def test_each_method_gives_the_answers_of_r(method, model, unavailable):
    if method == "edger" and not edger.installed():
        unavailable("edgepython is not installed")
    counted = {"data": stored("counts"), "units": "counts", "scale": "linear"} if method in ("voom", "edger") else {}
    ours = of_arms(method=method, **MODELS[model], **counted).genes.set_index("gene").sort_index()
    theirs = stored("answers").loc[method].query("model == @model").set_index("gene")
    assert ours.index.equals(theirs.index)
    np.testing.assert_allclose(ours["p"], theirs["p"], rtol=1e-6)
    np.testing.assert_allclose(ours["log2fc"], theirs["log2fc"], atol=1e-4 if method == "edger" else 1e-7)
    np.testing.assert_allclose(ours["q"], stats.false_discovery_control(theirs["p"]), rtol=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 5), st.booleans(), st.booleans())
def test_the_fit_equals_least_squares_with_a_column_for_each_block(seed, n_blocks, weighted, gaps):
    rng = np.random.default_rng(seed)
    blocks = rng.permutation(np.arange(14) % n_blocks)
    predictors, values = np.c_[rng.normal(size=14), rng.integers(2, size=14)], rng.normal(size=(4, 14))
    values[rng.random(values.shape) < 0.3 * gaps] = np.nan
    weights = rng.uniform(0.1, 10, values.shape) if weighted else None
    fit = fit_linear(values, predictors, blocks, weights)
    for i, y in enumerate(values):
        held = np.isfinite(y)
        root = np.sqrt(weights[i, held]) if weighted else np.ones(held.sum())
        x = np.c_[np.eye(n_blocks)[blocks], predictors][held] * root[:, None]
        coefficients, _, rank, _ = np.linalg.lstsq(x, y[held] * root, rcond=1e-9)
        assert fit.df[i] == held.sum() - rank
        if rank == np.linalg.matrix_rank(x[:, :-1]):
            assert np.isnan(fit.effect[i])
            continue
        assert fit.effect[i] == pytest.approx(coefficients[-1], abs=1e-7)
        assert fit.unscaled_variance[i] == pytest.approx(np.linalg.pinv(x.T @ x, rcond=1e-12)[-1, -1], rel=1e-6)
        if fit.df[i]:
            assert fit.variance[i] * fit.df[i] == pytest.approx(((y[held] * root - x @ coefficients) ** 2).sum())


def test_tmm_sees_through_a_few_genes_that_take_most_reads():
    counts = np.random.default_rng(0).poisson(1000, (2000, 2)).astype(float)
    counts[:100, 1] *= 21
    depth = counts.sum(axis=0) * tmm_factors(counts)
    assert depth[1] / depth[0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("extra", [True, False])
def test_counts_get_voom_with_or_without_the_extra(extra, monkeypatch):
    monkeypatch.setattr(edger, "installed", lambda: extra)
    result = of_arms(stored("counts"), units=None, scale=None)
    assert result.method == "voom"
    logged = of_arms(np.log2(stored("counts") + 1), units="counts")
    assert logged.method == "voom"
    np.testing.assert_allclose(logged.genes["p"], result.genes["p"], rtol=1e-4)


def test_edger_needs_its_extra(monkeypatch):
    monkeypatch.setattr(edger, "installed", lambda: False)
    with pytest.raises(InputError, match="pip install edgepython"):
        of_arms(stored("counts"), units="counts", scale="linear", method="edger")


def test_whole_numbers_are_counts_unless_other_units_are_stated():
    reference = typical().dropna()[::4]
    # Short genes read higher here, which detection takes for a sign of FPKM.
    mean = 2 ** (5 + 3 * reference["percentile"] - reference["length_class"]).to_numpy()
    depth = np.tile([1, 3], 6)
    counts = pd.DataFrame(
        np.random.default_rng(0).poisson(np.outer(mean, depth)), reference.index, stored("samples").index
    )
    counts.iloc[:20] = 0
    result = of_arms(counts, units=None, scale=None)
    assert (result.method, result.genes["log2fc"].median()) == ("voom", pytest.approx(0, abs=0.01))
    stated = of_arms(counts, units="fpkm", scale=None)
    assert stated.method == "limma-trend"
    assert stated.rescaled and (stated.genes["q"] > 0.05).all()
    assert "normalised alike" in of_arms(counts, units="fpkm", scale=None, method="limma-trend").notes[-1]


def test_tpm_is_not_shifted_by_a_few_genes_nor_by_its_logarithm():
    rng, genes, treated = np.random.default_rng(0), typical().index[:4000], np.arange(12) % 2 == 1
    usual = 2 ** (11 * typical()["percentile"][genes].to_numpy()[:, None] - 1)
    levels = rng.poisson(usual * rng.lognormal(0, 0.1, (4000, 12))).astype(float)
    levels[:20] = np.outer(rng.uniform(1, 2, 20), np.where(treated, 30_000, 300)) * rng.lognormal(0, 0.1, (20, 12))
    tpm = pd.DataFrame(levels / levels.sum(axis=0) * 1e6, genes).add_prefix("S")
    arm = pd.Series(np.where(treated, "treated", "control"), tpm.columns, name="arm")
    linear, logged = (
        emtscope.compare(values, arm, group="arm", units="tpm").genes for values in (tpm, np.log2(tpm + 0.001))
    )
    assert set(genes[:20]) == set(linear["feature"][:20]) and (linear["q"] < 0.05).sum() < 25
    assert linear["log2fc"][:20].mean() == pytest.approx(np.log2(100), abs=0.05)
    pd.testing.assert_frame_equal(logged, linear)


def test_the_method_follows_the_units_and_leaves_the_input_alone():
    linear = 2 ** stored("logged")
    before = linear.copy()
    assert of_arms(linear, units="tpm", scale="linear").method == "limma-trend"
    pd.testing.assert_frame_equal(linear, before)
    pd.testing.assert_frame_equal(of_arms(linear, scale="linear").genes, of_arms().genes)


def test_the_order_of_samples_and_the_direction_change_only_signs():
    forward, backward = of_arms().genes, of_arms(stored("logged").iloc[:, ::-1], contrast=["CONTROL"]).genes
    np.testing.assert_allclose(backward["p"], forward["p"])
    np.testing.assert_allclose(backward["log2fc"], -forward["log2fc"], atol=1e-12)


def test_two_of_several_groups_or_one_against_the_rest():
    two, rest = of_arms(group="batch", contrast=["c", "a"]).design, of_arms(group="batch", contrast="c").design
    assert (two.case, two.baseline, two.sizes) == ("c", "a", (4, 4))
    assert (rest.case, rest.baseline, rest.sizes) == ("c", "not c", (4, 8))
    assert set(two.samples["left_out"]) == {"", "in neither of the two groups"}


def test_incomplete_samples_and_their_partners_are_left_out():
    samples = stored("samples").assign(sex=list("ffmmffmmffmm"))
    samples.loc["S01", "quality"] = np.nan
    result = of_arms(samples=samples, paired="pair", covariates=["quality", "sex"])
    assert list(result.design.samples["left_out"][:3]) == ["no value in 'quality'", "no partner in the other group", ""]
    assert result.design.covariates == ("quality",)
    rest = of_arms(stored("logged").iloc[:, 2:], **MODELS["paired"])
    pd.testing.assert_frame_equal(result.genes, rest.genes)


@pytest.mark.parametrize(
    ("columns", "keywords", "said"),
    [
        ({"arm": "treated"}, {}, "holds only treated"),
        ({"arm": ["a"] * 11 + ["b"]}, {}, "'b' of 'arm' has 1 usable sample"),
        ({}, {"group": "batch"}, "3 groups: a, b, c. Choose two"),
        ({}, {"group": "batch", "contrast": ["a", "z"]}, "contrast= names 'z'"),
        ({}, {"group": "batch", "contrast": ["a", "A"]}, "two different ones"),
        ({}, {"group": "arn"}, "Did you mean arm"),
        ({"site": ["x", "y"] * 6}, {"covariates": ["site"]}, "cannot be told apart from 'site'"),
        ({"lot": list("aabcdefghijk")}, {"covariates": ["lot"]}, "as many terms as samples"),
        ({"mate": list("abcdefghijkl")}, {"paired": "mate"}, "no partner in the other group"),
        ({"patient": list("abacdefghijk")}, {}, "a has S01, S03.*repeats='first'"),
        ({}, {"method": "voom"}, "needs read counts"),
        ({}, {"method": "deseq"}, "method= must be one of"),
        ({}, {"coexpress": "VIM"}, "coexpress= names 'VIM'"),
        ({}, {"sets": "emt"}, "No gene set has 15 to 500"),
        ({}, {"assayed": "arm"}, "Give both"),
        ({}, {"single_cell": True, "units": None, "scale": None, "data": stored("counts")}, "pseudobulk="),
    ],
)
def test_what_cannot_be_compared_gets_a_message(columns, keywords, said):
    with pytest.raises(InputError, match=said):
        of_arms(samples=stored("samples").assign(**columns), **keywords)


def test_empty_or_copied_samples_and_too_few_counted_genes_are_refused():
    counted = {"units": "counts", "scale": "linear"}
    with pytest.raises(InputError, match="sample!=S03"):
        of_arms(stored("counts").assign(S03=0), **counted)
    with pytest.raises(InputError, match="S01, S03 have exactly the same values"):
        of_arms(stored("logged").assign(S03=lambda table: table["S01"]))
    with pytest.raises(NotComputableError, match="20 are needed"):
        of_arms(stored("counts")[:10], **counted)


def test_a_repeated_patient_can_count_once():
    result = of_arms(samples=stored("samples").assign(patient=list("abacdefghijk")), repeats="first")
    assert result.design.sizes == (6, 5)


def test_coexpression_is_the_plain_and_the_partial_correlation():
    logged, samples = stored("logged").dropna(), stored("samples")
    chosen, other = logged.index[:2]
    row = of_arms(coexpress=chosen).coexpression.table.set_index("gene").loc[other]
    within = (logged.T - logged.T.groupby(samples["arm"]).transform("mean"))[[chosen, other]].corr().iloc[0, 1]
    assert row["r"] == pytest.approx(logged.loc[chosen].corr(logged.loc[other]))
    assert row["r_within"] == pytest.approx(within)
    assert row["p"] == pytest.approx(2 * stats.t.sf(abs(within) * np.sqrt(9 / (1 - within**2)), 9))


def test_enrichment_scores_equal_a_plain_walk_whatever_the_batches(monkeypatch):
    rng = np.random.default_rng(0)
    ranking = pd.Series(rng.normal(size=400), [f"gene;{i}" for i in range(400)])
    sets = {f"set {i}": list(rng.choice(ranking.index, 15 + 3 * i, replace=False)) for i in range(12)}
    sets |= {"top": list(ranking.nlargest(20).index), "tiny": list(ranking.index[:5])}
    found = enrichment.enrich(ranking, sets, seed=3)
    assert found.untested == ("tiny",)
    assert (found.table["set"][0], found.table["p"][0]) == ("top", enrichment.LOWEST_P)
    assert set(found.table["leading_edge"][0].split(",")) == set(sets["top"])
    for name, score in zip(found.table["set"], found.table["es"], strict=True):
        walk, total = [0], ranking[sets[name]].abs().sum()
        for gene, value in ranking.sort_values(ascending=False).items():
            walk.append(walk[-1] + (abs(value) / total if gene in sets[name] else -1 / (400 - len(sets[name]))))
        assert score == pytest.approx(max(walk, key=abs), abs=1e-6)
        np.testing.assert_allclose(found.running_score(name)[0], walk[1:], atol=1e-9)
    pd.testing.assert_frame_equal(enrichment.enrich(ranking[::-1], sets, seed=3).table, found.table)
    monkeypatch.setattr(enrichment, "_SETS_AT_ONCE", 5)
    other = enrichment.enrich(ranking, sets, seed=4).table
    np.testing.assert_allclose(other["es"], found.table["es"])
    np.testing.assert_allclose(other["p"], found.table["p"], atol=0.04)
    assert not other["p"].equals(found.table["p"])


def test_a_set_on_the_side_that_random_sets_never_take_gets_a_bound(capfd):
    ranking = pd.Series(np.r_[np.linspace(30, 1, 800), np.linspace(0, -0.01, 200)], [f"g{i}" for i in range(1000)])
    row = enrichment.enrich(ranking, {"low": ranking.index[-100:]}).table.iloc[0]
    assert (row["es"], row["p"]) == (pytest.approx(-1), enrichment.P_OF_RARE_SIDE)
    assert capfd.readouterr().err == ""


def test_correlated_genes_fool_gsea_but_not_the_test_over_samples():
    rng, treated = np.random.default_rng(0), np.arange(40) % 2
    logged = pd.DataFrame(rng.normal(8, 0.5, (1000, 40)) + rng.normal(0, 2, (1000, 1))).add_prefix("S")
    logged = logged.add_prefix("gene_", axis=0)
    sets = {f"module {i}": list(logged.index[30 * i : 30 * i + 30]) for i in range(12)}
    for members in sets.values():
        logged.loc[members] += rng.normal(size=40)
    logged.loc[sets["module 0"]] += 2 * treated
    table = of_arms(logged, pd.Series(treated, logged.columns, name="arm"), sets=sets).gsea.table
    assert (table["q"] < 0.05).sum() > 5
    assert list(table["set"][table["supported"]]) == ["module 0"]


def test_the_command_takes_groups_from_scores_and_finds_the_simulated_emt(run, write, simulated, monkeypatch):
    monkeypatch.setattr(enrichment, "PERMUTATIONS", 1000)
    counts, clinical = simulated
    files = [write(counts, "counts.tsv"), "--clinical", write(clinical, "clinical.tsv")]
    scores = run("score", files[0], out="scores")
    options = ["--group", "call", "--contrast", "M,E", "--sets", "emt", "--coexpress", "vim", "--covariates", "age"]
    done = run("compare", *files, "--clinical", scores.folder / "scores.tsv", *options, "--seed", 7, report=True)
    changes, sets = done.table("genes")["log2fc"], done.table("gsea")
    assert changes["VIM"] > 2 > -2 > changes["CDH1"]
    assert sets["supported"].all()
    assert ((sets["es"] > 0) == sets.index.str.endswith("MESENCHYMAL")).all()
    assert set(done.table("coexpression").index[-5:]) <= set(marker_genes()["epithelial"])
    assert (done.table("compared_samples").filter(like="-N", axis=0)["left_out"].notna()).all()
    assert "limma-voom" in (done.folder / "report.html").read_text()
    assert {"volcano", "gsea", "gsea_curves", "coexpression"} <= {path.stem for path in done.folder.glob("*.pdf")}
    assert json.loads((done.folder / "run.json").read_text())["seed"] == 7


def test_python_takes_several_tables_and_a_series(simulated):
    counts, clinical = simulated
    risk = pd.Series(np.where(clinical["true_emt"] > 0.5, "high", "low"), clinical["sample"], name="risk")
    result = emtscope.compare(counts, [clinical, risk], group="risk", where="age>60")
    assert sum(result.design.sizes) == ((clinical["age"] > 60) & (clinical["tissue"] == "tumour")).sum()
    assert result.genes.set_index("gene")["log2fc"]["VIM"] > 1


def test_a_gene_carried_by_one_sample_is_set_aside(unavailable):
    if not edger.installed():
        unavailable("edgepython is not installed")
    rng, names = np.random.default_rng(0), [f"S{i}" for i in range(40)]
    means = np.exp(rng.uniform(3, 7, (200, 1))) * np.ones(40)
    means[1:6, 20:] *= 4
    means[0] = 30
    means[0, 33] = 30_000
    counts = pd.DataFrame(rng.negative_binomial(20, 20 / (20 + means)), [f"SIM{i}" for i in range(200)], names)
    risk = pd.Series(["low"] * 20 + ["high"] * 20, names, name="risk")
    result = emtscope.compare(
        counts, risk, group="risk", contrast="high, low", method="edger", orientation="genes-in-rows"
    )
    assert result.genes.query("outlier != ''")[["gene", "outlier"]].to_numpy().tolist() == [["SIM0", "S33"]]
    finding = result.report.findings[0]
    assert "1 set aside" in finding.headline
    assert "SIM1" in finding.detail
    assert "SIM0" not in finding.detail
