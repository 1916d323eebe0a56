"""The files of an ensemble's models and states, in emtscope's layout and in RACIPE's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from emtscope.circuits.choices import Format
from emtscope.circuits.perturb import Perturbation
from emtscope.circuits.plan import Plan
from emtscope.circuits.racipe_files import format_models, format_ranges
from emtscope.circuits.steady.batches import Batch
from emtscope.core.errors import InputError
from emtscope.core.origin import note_input
from emtscope.core.spelling import option
from emtscope.scores.mu.model import PREDICTORS
from emtscope.tables.cell_text import name_key
from emtscope.tables.tsv import header_line, number_lines

STATES, PARAMETERS, STATE_PHENOTYPES = "states.tsv", "parameters.tsv", "state_phenotypes.tsv"
_TAGS = {"knock-down": "KD", "remove-link": "KD", "over-express": "OE", "down-express": "DE"}


@dataclass(frozen=True)
class Files:
    """The ``columns`` of a run's large tables and how its files begin; ``prefix`` names RACIPE's, if wanted."""

    columns: dict[str, list[str]]
    headers: dict[str, bytes]
    prefix: str | None

    @classmethod
    def of(cls, plan: Plan, perturbations: Sequence[Perturbation], layout: Format) -> Self:
        """Lay out the files of a run."""
        columns = {
            STATES: ["model", "state", "basin", *plan.network.genes],
            PARAMETERS: ["model", "states", "unsettled", *plan.network.parameter_names],
        }
        headers = {name: header_line(names) for name, names in columns.items()}
        prefix = _racipe_prefix(plan, perturbations) if layout == "racipe" else None
        if prefix and plan.ranges is not None:
            if (small := plan.ranges["minimum"].between(0, 1e-3, inclusive="neither")).any():
                raise InputError(
                    f"RACIPE's six decimals cannot hold {small.idxmax()}. Leave {option('format', 'racipe')} out."
                )
            headers[f"{prefix}.prs"] = format_ranges(plan.ranges)
        return cls(columns, headers, prefix)

    def render(self, batch: Batch) -> dict[str, bytes]:
        """Turn a batch into text."""
        text = {STATES: bytes(number_lines(batch.state_rows())), PARAMETERS: bytes(number_lines(batch.model_rows()))}
        if self.prefix and batch.parameters is not None:
            states = batch.states
            text[f"{self.prefix}_parameters.dat"] = format_models(batch.numbers, states, batch.parameters)
            for k in np.unique(states[states > 0]):
                levels = batch.solved.log2[states[batch.solved.model] == k].reshape(np.sum(states == k), -1)
                text[f"{self.prefix}_solution_{k}.dat"] = format_models(
                    batch.numbers[states == k], states[states == k], levels
                )
        return text


def read_labelled_states(folder: Path) -> pd.DataFrame:
    """Give the phenotype and the three predictors of each state that ``simulate`` wrote."""
    if absent := [name for name in (STATES, STATE_PHENOTYPES) if not (folder / name).is_file()]:
        raise InputError(f"{folder} has no {absent[0]}. Give the folder of a simulation that found phenotypes.")
    note_input(folder / STATES)
    note_input(folder / STATE_PHENOTYPES)
    wanted = {"model", "state", "phenotype"}
    try:
        labels = pd.read_csv(folder / STATE_PHENOTYPES, sep="\t", usecols=sorted(wanted))
        wanted |= set(map(name_key, PREDICTORS))
        states = pd.read_csv(folder / STATES, sep="\t", usecols=lambda name: name_key(name) in wanted, dtype=float)
        if np.array_equal(labels[["model", "state"]], states[["model", "state"]]):
            return states.assign(phenotype=labels["phenotype"])
    except (ValueError, KeyError, OSError):
        pass
    raise InputError(f"{STATES} and {STATE_PHENOTYPES} in {folder} are not as one run wrote them. Simulate again.")


def _racipe_prefix(plan: Plan, perturbations: Sequence[Perturbation]) -> str:
    """Follow the network's name with what was perturbed, genes being numbered from 1 and links after them."""
    network, prefix = plan.network, plan.network.name[:100]
    for tag in dict.fromkeys(_TAGS.values()):
        numbers = [
            1 + (len(network.genes) + network.line[one.place] if one.kind == "remove-link" else one.place)
            for one in perturbations
            if _TAGS[one.kind] == tag
        ]
        prefix += "".join(f"_{part}" for part in [tag, *numbers]) if numbers else ""
    return prefix[:200]
