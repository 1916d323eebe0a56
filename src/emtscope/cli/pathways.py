"""``emtscope pathways``."""

from dataclasses import asdict
from typing import Annotated

from emtscope.cli.options import Joining, Output, Reading, Sets, Workers, option
from emtscope.cli.terminal import working
from emtscope.pathways.choices import Kernel, Method

_SETS = "Gene sets"


def pathways(
    *,
    reading: Reading,
    sets: Sets,
    method: Annotated[Method, option(_SETS, None, "gsva needs a cohort; the others score each sample alone.")] = "gsva",
    kernel: Annotated[
        Kernel, option(_SETS, None, "GSVA's; auto is gaussian. poisson takes depth for biology.")
    ] = "auto",
    normalise: Annotated[
        bool, option(_SETS, None, "Divide ssGSEA's scores by their range, as R does.", "--normalise")
    ] = False,
    min_coverage: Annotated[
        float | None, option(_SETS, "SHARE", "Least share of a set's genes: 0.1, or 0.7 if the genes look filtered.")
    ] = None,
    joining: Joining,
    workers: Workers,
    output: Output,
) -> None:
    """Score gene sets in each sample by GSVA, ssGSEA or singscore.

    Example: emtscope pathways counts.tsv.gz --sets hallmark --method gsva -o out
    """
    from emtscope.cli.inputs import input_paths, read_cohort
    from emtscope.cli.output import Run
    from emtscope.cohort.gene_sets import gene_set_files, load_gene_sets
    from emtscope.pathways.report import pathways_part
    from emtscope.pathways.scores import score_pathways

    run = Run("pathways", output, input_paths(reading, *gene_set_files(sets or [])))
    with working("Reading gene sets"):
        listed = load_gene_sets(sets or [])
    cohort = read_cohort(run, reading, joining)
    with working("Scoring"):
        scores = score_pathways(
            cohort, listed, method=method, kernel=kernel, normalise=normalise, min_coverage=min_coverage,
            **asdict(workers),
        )  # fmt: skip
    run.present(pathways_part(scores), "Pathway scores", cohort)
