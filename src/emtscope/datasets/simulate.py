"""A simulated tumour cohort with known truth, for the demonstration and for tests."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from emtscope.core.public import public
from emtscope.genes import signatures
from emtscope.genes.reference import exon_lengths, typical
from emtscope.genes.resolve import resolve
from emtscope.scores.cancer.model import background, network

TRUE_HAZARD_RATIO = 4.0
"""Of a fully mesenchymal tumour against a fully epithelial one."""

# Mean EMT state, from 0 (epithelial) to 1 (mesenchymal), and share of each subtype.
_SUBTYPES = {"differentiated": (0.12, 0.45), "intermediate": (0.5, 0.33), "dedifferentiated": (0.85, 0.22)}
# log2 TPM of mu's three genes in epithelial cancer cells, in mesenchymal ones and in stroma.
_PREDICTOR_LEVELS = {"CLDN7": (8.5, 0.5, 0), "VIM": (5, 12, 10), "CDH1": (8.5, 0, 0)}
_CANCER_EMT_RANGE = (-4.2, -0.4)
_LOGIT_OF_STROMA, _NORMAL_STROMA = -1.0, 0.1
_STAGES = ("Stage I", "Stage II", "Stage III", "Stage IV")


@public
def simulate_cohort(patients: int = 240, normals: int = 12, *, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate tumours that vary in the EMT state of their cancer cells and, independently, in their stroma.

    Only the EMT state goes with the subtype and with survival.

    Parameters
    ----------
    patients
        How many patients there are, with one tumour each.
    normals
        How many of them also have a sample of normal tissue.

    Returns
    -------
    tuple of DataFrame
        Read counts, genes by samples; and a clinical table, whose ``true_emt`` runs from 0 (epithelial) to 1
        (mesenchymal), and whose ``true_stroma`` is the stroma's share of the RNA.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(20, 0, seed=1)
    """
    rng = np.random.default_rng(seed)
    subtype = rng.choice(list(_SUBTYPES), patients, p=[share for _, share in _SUBTYPES.values()])
    emt = np.clip([_SUBTYPES[name][0] for name in subtype] + rng.normal(0, 0.12, patients), 0, 1)
    stroma = expit(rng.normal(_LOGIT_OF_STROMA, 0.9, patients))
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
        sample=lambda t: t["patient"] + "-N", tissue="normal", true_emt=0.0, true_stroma=_NORMAL_STROMA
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
    """Sum each tumour's cancer cells and stroma, and sequence that."""
    epithelial, mesenchymal, stroma = (_profiles()[kind].to_numpy()[:, None] for kind in ("E", "M", "stroma"))
    emt, share, genes = clinical["true_emt"].to_numpy(), clinical["true_stroma"].to_numpy(), _profiles().index
    tpm = (1 - share) * np.exp2(epithelial + (mesenchymal - epithelial) * emt) + share * np.exp2(stroma)
    state = np.interp(emt, [0, 1], _CANCER_EMT_RANGE)
    trends = _trends().drop(list(_PREDICTOR_LEVELS), errors="ignore")
    log2 = trends.to_numpy() @ [np.ones(len(emt)), state, np.sqrt(share)]
    tpm[genes.get_indexer(trends.index)] = np.maximum(np.exp2(log2) - 1, 0.05)
    reads = tpm * np.exp2(rng.normal(0, 0.5, tpm.shape)) * _profiles()[["length"]].to_numpy()
    depth = rng.uniform(4e6, 12e6, len(clinical))
    return pd.DataFrame(rng.poisson(reads / reads.sum(axis=0) * depth), genes.copy(), clinical["sample"].to_list())


@cache
def _profiles() -> pd.DataFrame:
    """Give by gene its length, and its log2 TPM in epithelial and in mesenchymal cancer cells and in stroma."""
    epithelial, mesenchymal, fibroblast = marker_genes().values()
    markers = sorted({*epithelial, *mesenchymal, *fibroblast})
    genes = pd.Index(sorted({*typical().index, *markers, *background().panel.index}), name="gene")
    level = np.log2(np.exp2(background().table["typical"]) - 0.99).reindex(genes)
    table = pd.DataFrame(dict.fromkeys(["E", "M", "stroma"], level.fillna(pd.Series(2.0, markers)).fillna(-4.0)))
    table.loc[epithelial] += [1.5, -1, -3]
    table.loc[mesenchymal] += [-3, -1.5, 1.5]
    table.loc[fibroblast] += [-7, -7, 2]
    table.loc[list(_PREDICTOR_LEVELS)] = list(_PREDICTOR_LEVELS.values())
    return table.assign(length=exon_lengths().reindex(genes).fillna(exon_lengths().median()))


@cache
def _trends() -> pd.DataFrame:
    """Give how each gene of ``cancer_emt`` follows the state and the root of the stroma's share in its training data.

    That lends the simulation the differences between real genes. It also makes it no test of that score.
    """
    fitted = network()
    mixtures = fitted.centre + np.random.default_rng(0).normal(size=(1000, fitted.axes.shape[1])) @ fitted.axes.T
    state, share = fitted.predict(mixtures)
    slopes = np.linalg.lstsq(np.column_stack([np.ones(len(state)), state, np.sqrt(1 - share)]), mixtures, rcond=None)[0]
    return pd.DataFrame(slopes.T, background().panel.index)
