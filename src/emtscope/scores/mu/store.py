"""Save and open a trained EMT model."""

from pathlib import Path

import numpy as np

from emtscope.core.errors import InputError
from emtscope.core.public import public
from emtscope.io.saved import read_saved, write_saved
from emtscope.scores.mu.trained import TrainedModel

_KIND, _VERSION = "EMT model", 2


@public
def write_model(model: TrainedModel, path: str | Path) -> None:
    """Save a trained model as JSON, which ``read_model`` and ``score`` open. It names no sample.

    Parameters
    ----------
    model
        The ``model`` of a ``Training``.
    path
        The file to write.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(40, 0)
    >>> classes = ["differentiated", "intermediate", "dedifferentiated"]
    >>> training = emtscope.train_model(counts, clinical, label="subtype", classes=classes, candidates=["VIM", "CDH1"])
    >>> emtscope.write_model(training.model, "model.json")
    """
    write_saved(Path(path), _KIND, _VERSION, as_model(model))


@public
def read_model(path: str | Path) -> TrainedModel:
    """Open a saved EMT model.

    Parameters
    ----------
    path
        A ``model.json``, or the folder that holds one.

    Returns
    -------
    TrainedModel
        For ``score(..., model=)``.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(40, 0)
    >>> classes = ["differentiated", "intermediate", "dedifferentiated"]
    >>> training = emtscope.train_model(counts, clinical, label="subtype", classes=classes, candidates=["VIM", "CDH1"])
    >>> model = emtscope.read_model(training.write("trained", report=False))
    """
    path = Path(path, "model.json") if Path(path).is_dir() else Path(path)
    model = read_saved(path, _KIND, {1: TrainedModel, _VERSION: TrainedModel})
    used = {name for term in model.terms for name in (term.gene, term.over) if name is not None}
    numbers = [
        *model.intercepts,
        *model.reference.values(),
        *(number for term in model.terms for number in (term.slope, term.low, term.high)),
        *(number for gene in model.genes for number in (gene.low, gene.high, *gene.percentiles, *gene.levels)),
        *(normalizer.mean for normalizer in model.normalizers),
    ]
    faults = {
        "its terms and its genes disagree": not used or sorted(used) != sorted(model.gene_names),
        "a number is not finite": not np.isfinite(numbers).all(),
        "its intercepts do not rise": model.intercepts[0] >= model.intercepts[1],
        "its rank calibration is incomplete": len({bool(gene.levels) for gene in model.genes}) > 1
        or any(len(g.levels) != len(g.percentiles) or (np.diff(g.percentiles) <= 0).any() for g in model.genes),
    }
    for fault, found in faults.items():
        if found:
            raise InputError(f"{path} is damaged: {fault}. Give the file as emtscope wrote it.")
    return model


def as_model(source: object) -> TrainedModel:
    """Take a model, the training that holds one, or a path."""
    model = read_model(source) if isinstance(source, str | Path) else getattr(source, "model", source)
    if not isinstance(model, TrainedModel):
        raise InputError(f"A model is the result of train_model, or a path, not {type(source).__name__}.")
    return model
