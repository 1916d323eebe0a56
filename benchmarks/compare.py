"""Time ``compare`` beside R's edgeR and limma, on TCGA's stage II colon tumours and on simulated cohorts."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from measure import EMTSCOPE, run_once

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data"))
TCGA = DATA / "colorectal"
SIZES = (60, 600)
R_SCRIPT = """
suppressMessages(library(edgeR))
files <- commandArgs(TRUE)
groups <- read.delim(files[2])
counts <- as.matrix(read.delim(files[1], row.names = 1, check.names = FALSE))[, groups$sample]
design <- model.matrix(~risk, groups)
y <- calcNormFactors(DGEList(counts)[filterByExpr(counts, group = groups$risk), , keep.lib.sizes = FALSE])
table <- if (files[3] == "edger") {
  topTags(glmQLFTest(glmQLFit(estimateDisp(y, design, tagwise = FALSE), design)), Inf)$table
} else topTable(eBayes(lmFit(voom(y, design), design)), 2, Inf)
write.table(table, files[4], sep = "\t")
"""


def write_inputs(folder: Path) -> None:
    import numpy as np
    import pandas as pd

    import emtscope

    for size in SIZES:
        counts, clinical = emtscope.simulate_cohort(size, 0)
        counts.to_csv(folder / f"counts{size}.tsv", sep="\t")
        groups = clinical[["sample"]].assign(risk=np.where(clinical["true_emt"] > 0.4, "high", "low"))
        groups.to_csv(folder / f"risk{size}.tsv", sep="\t", index=False)
    # Compiles edgepython's kernels, which users wait for only once.
    emtscope.compare(counts.iloc[:300, :20], groups, group="risk", units="counts")
    if TCGA.is_dir():
        groups = pd.read_csv(TCGA / "expected" / "edger_tcga_stage2_samples.tsv", sep="\t")
        groups = groups[["sample"]].assign(risk=groups["group"].map({0: "low", 1: "high"}))
        groups.to_csv(folder / "risk.tsv", sep="\t", index=False)


def main() -> None:
    os.environ["NUMBA_NUM_THREADS"] = "1"
    probe = ["Rscript", "-e", "library(edgeR)"]
    has_edger = shutil.which("Rscript") and not subprocess.run(probe, capture_output=True, check=False).returncode
    rows, speeds = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "peer.R").write_text(R_SCRIPT)
        # A child's peak memory starts from its parent's, so the parent stays small.
        with ProcessPoolExecutor(1) as writer:
            writer.submit(write_inputs, folder).result()

        def measure(data: str, counts: Path, risk: Path, method: str, jobs: dict[str, list[object]]) -> float:
            peer = (
                run_once(["Rscript", folder / "peer.R", counts, risk, method, folder / "peer.tsv"])
                if has_edger
                else None
            )
            for job, options in jobs.items():
                command = ["compare", counts, "--clinical", risk, "--group", "risk", "--method", method, *options]
                _, megabytes, seconds = run_once([*EMTSCOPE, *command, "-o", folder / "out"])
                theirs = (
                    f"{peer.cpu:.1f} | {peer.megabytes:.0f} | {peer.cpu / seconds:.1f}" if peer else "not measured | |"
                )
                rows.append(f"| {data} | {job} | {seconds:.1f} | {megabytes:.0f} | {theirs} |")
                speeds.setdefault(f"{method}, {data} samples", f"{peer.cpu / seconds:.1f}" if peer else "not measured")
            return seconds

        if TCGA.is_dir() and find_spec("edgepython"):
            whole = [
                *(
                    "--sets",
                    DATA / "gene-sets" / "h.all.v7.0.symbols.gmt",
                    "--mutations",
                    TCGA / "tcga_coad_snv.tsv.gz",
                ),
                *("--copy-number", TCGA / "tcga_coad_gistic_peaks.tsv.gz"),
            ]
            jobs = {"Genes, edgeR": ["--no-report"], "The same with GSEA, mutations, copy number and report": whole}
            measure("TCGA stage II, 176", TCGA / "tcga_coad_counts.tsv.gz", folder / "risk.tsv", "edger", jobs)
        else:
            rows.append("| TCGA stage II | Needs the reference data and the `edger` extra | not measured | | | | |")
        small, large = (
            measure(
                f"Simulated, {n}",
                folder / f"counts{n}.tsv",
                folder / f"risk{n}.tsv",
                "voom",
                {"Genes, voom": ["--no-report"]},
            )
            for n in SIZES
        )
    print("# Comparing two groups\n\n| Claim | Result |\n|---|---|")
    for job, speed in speeds.items():
        print(f"| Speed as a multiple of R's: {job} | {speed} |")
    print(f"| Ten times the samples take this many times as long | {large / small:.1f} |\n")
    print(
        "CPU seconds and peak memory of whole processes on one thread, from reading the counts to writing the results; "
        "one run each. R runs the same test of the genes, with edgeR or limma, and nothing else.\n"
    )
    print("| Data | Job | emtscope, s | Peak MB | R, s | Peak MB | R / emtscope |\n|---|---|---|---|---|---|---|")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
