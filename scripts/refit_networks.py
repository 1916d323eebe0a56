"""Refit what simulations take from the package: the four clusters of emt26, and the scales of the EMT metric's genes.

python scripts/refit_networks.py [DATA] [--check]
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from refitting import main

from emtscope.circuits import scaling
from emtscope.circuits.plan import Workers, plan_of
from emtscope.circuits.sorting import shipped
from emtscope.circuits.sorting.axis import axis_genes, find_axis
from emtscope.circuits.sorting.emt26 import PAPER_CLUSTERS
from emtscope.circuits.sorting.tree import Tree, find_tree
from emtscope.circuits.steady.naming import levels_of
from emtscope.scores.mu.model import PREDICTORS

SAMPLES, MODELS = 7, 2_500


def scales(data: Path) -> dict[str, list[list[float]]]:
    """Give the means and deviations of the NCI-60 lines, as they are and with their three classes weighted equally."""
    labels = pd.read_csv(data / "emt-metric/nci60_labels_expected.tsv", sep="\t", index_col=0)["label"]
    lines = pd.read_csv(data / "emt-metric/NCI60_MLR_reference.csv", index_col=0).loc[labels.index, list(PREDICTORS)]
    classes = lines.groupby(labels)
    balanced = classes.mean().mean(), np.sqrt(classes.var().mean() + classes.mean().var(ddof=0))
    fitted = {"nci60": (lines.mean(), lines.std()), "nci60-balanced": balanced}
    return {name: np.round(both, 3).tolist() for name, both in fitted.items()}


def typical_tree() -> Tree:
    """Cluster several samples, since the small clusters vary, and keep the tree that agrees most with the others."""
    plan = plan_of("emt26", SAMPLES * MODELS, 0, {})
    log2 = levels_of(plan, Workers(None, None))
    axis = find_axis(log2, axis_genes(plan.network))
    trees = [find_tree(plan.network, part, PAPER_CLUSTERS, axis) for part in np.array_split(log2, SAMPLES)]
    calls = np.array([np.array(tree.names)[tree.of(log2)] for tree in trees])
    return trees[np.argmax([(calls == own).mean() for own in calls])]


def fit(data: Path) -> dict[Path, str]:
    return {shipped.FILE: shipped.as_json(typical_tree()), scaling.FILE: json.dumps(scales(data)) + "\n"}


if __name__ == "__main__":
    sys.exit(main(fit, __doc__))
