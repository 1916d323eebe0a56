"""A simulated tumour cohort with known truth, for the demonstration and for tests."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from emtscope.core.public import public
from emtscope.genes import signatures
from emtscope.genes.reference import typical
from emtscope.genes.resolve import resolve

TRUE_HAZARD_RATIO = 4.0
"""Of a fully mesenchymal tumour against a fully epithelial one."""

# Mean EMT state, from 0 (epithelial) to 1 (mesenchymal), and share of each subtype.
_SUBTYPES = {"differentiated": (0.12, 0.45), "intermediate": (0.5, 0.33), "dedifferentiated": (0.85, 0.22)}
# log2 expression, in spreads above the median gene, of epithelial and of mesenchymal cancer cells.
_PREDICTOR_LEVELS = {"CLDN7": (1.7, -0.8), "VIM": (0.6, 2.8), "CDH1": (1.7, -1.2)}
_SPREAD = 2.6
_STAGES = ("Stage I", "Stage II", "Stage III", "Stage IV")


@public
def simulate_cohort(patients: int = 240, normals: int = 12, *, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate tumours whose EMT state drives their expression, their stroma and their patients' survival.

    Parameters
    ----------
    patients
        How many patients there are, with one tumour each.
    normals
        How many of them also have a sample of normal tissue.

    Returns
    -------
    tuple of DataFrame
        Read counts, genes by samples; and a clinical table, whose columns ``true_*`` hold what was simulated.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(20, 0, seed=1)
    """
    rng = np.random.default_rng(seed)
    subtype = rng.choice(list(_SUBTYPES), patients, p=[share for _, share in _SUBTYPES.values()])
    emt = np.clip([_SUBTYPES[name][0] for name in subtype] + rng.normal(0, 0.12, patients), 0, 1)
    stroma = rng.normal(0, 1, patients) + 1.5 * emt
    age, stage = rng.normal(64, 10, patients).round(), rng.choice(4, patients, p=[0.2, 0.35, 0.3, 0.15])
    hazard = TRUE_HAZARD_RATIO**emt * np.exp(0.02 * (age - 64) + 0.4 * stage) / 200
    death, last_seen = rng.exponential(1 / hazard), rng.uniform(24, 96, patients)
    names = [f"SIM{i + 1:03d}" for i in range(patients)]
    tumours = pd.DataFrame({
        "sample": [f"{name}-T" for name in names], "patient": names, "tissue": "tumour", "subtype": subtype,
        "age": age, "stage": np.array(_STAGES)[stage],
        "os_months": np.minimum(death, last_seen).round(1), "status": np.where(death <= last_seen, "Dead", "Alive"),
        "true_emt": emt.round(3), "true_stroma": stroma.round(3),
    })  # fmt: skip
    healthy = tumours.head(normals).assign(
        sample=lambda t: t["patient"] + "-N", tissue="normal", true_emt=0.0, true_stroma=0.0
    )
    clinical = pd.concat([tumours, healthy], ignore_index=True)
    return _counts(clinical, rng), clinical


def marker_genes() -> dict[str, list[str]]:
    """Give the genes that follow the simulated EMT state and the simulated stroma."""

    def current(*lists: tuple[signatures.Gene, ...]) -> set[str]:
        return set(resolve([gene.symbol for genes in lists for gene in genes], "symbol")["gene"]) - {""}

    mesenchymal, fibroblast = (
        current(signatures.TUMOUR_MESENCHYMAL, signatures.CELL_LINE_MESENCHYMAL),
        current(signatures.FIBROBLAST),
    )
    epithelial = current(signatures.TUMOUR_EPITHELIAL, signatures.CELL_LINE_EPITHELIAL, signatures.GS76) - mesenchymal
    return {
        "epithelial": sorted(epithelial),
        "mesenchymal": sorted(mesenchymal - fibroblast),
        "fibroblast": sorted(fibroblast),
    }


def _counts(clinical: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    epithelial, mesenchymal, fibroblast = marker_genes().values()
    markers = sorted({*epithelial, *mesenchymal, *fibroblast})
    reference = typical().reindex(typical().index.union(markers))
    # Long genes get more reads, as in real counts.
    level = _SPREAD * ndtri(reference["percentile"].fillna(0.5).clip(0.001, 0.999)) + 0.8 * reference[
        "length_class"
    ].fillna(0)
    level[reference["percentile"] < 0.2] -= 4
    level[markers] = rng.normal(1.5, 1.5, len(markers))
    log2 = pd.DataFrame(
        level.to_numpy()[:, None] + np.zeros(len(clinical)),
        reference.index.rename("gene"),
        clinical["sample"].to_list(),
    )
    emt, stroma = clinical["true_emt"].to_numpy(), clinical["true_stroma"].to_numpy()
    log2.loc[epithelial] -= 2.5 * (emt - 0.5)
    log2.loc[mesenchymal] += 2 * (emt - 0.6) + 0.3 * stroma
    log2.loc[fibroblast] += stroma
    for gene, (start, end) in _PREDICTOR_LEVELS.items():
        log2.loc[gene] = _SPREAD * (start + (end - start) * emt)
    share = 2 ** (log2 + rng.normal(0, 0.5, log2.shape))
    depth = rng.uniform(4e6, 12e6, len(clinical))
    return pd.DataFrame(rng.poisson(share / share.sum() * depth), log2.index, log2.columns)
