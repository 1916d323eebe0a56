"""Stream an ensemble to its files, in emtscope's layout and in RACIPE's."""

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
from emtscope.circuits.steady.tally import model_columns, state_columns
from emtscope.core.errors import InputError
from emtscope.core.origin import note_input
from emtscope.scores.mu.model import PREDICTORS
from emtscope.tables.cell_text import name_key
from emtscope.tables.tsv import header_line, lines, number_lines

STATES, PARAMETERS, STATE_PHENOTYPES = "states.tsv", "parameters.tsv", "state_phenotypes.tsv"
_TAGS = {"knock-down": "KD", "remove-link": "KD", "over-express": "OE", "down-express": "DE"}


@dataclass(frozen=True)
class Files:
    """The files of one run in a folder; ``prefix`` names RACIPE's, if they are wanted."""

    folder: Path
    prefix: str | None

    @classmethod
    def begin(cls, folder: Path, plan: Plan, perturbations: Sequence[Perturbation], layout: Format) -> Self:
        """Write the headers."""
        (folder / STATES).write_bytes(header_line(state_columns(plan.network)))
        (folder / PARAMETERS).write_bytes(header_line(model_columns(plan.network)))
        prefix = _racipe_prefix(plan, perturbations) if layout == "racipe" else None
        if prefix and plan.ranges is not None:
            if (small := plan.ranges["minimum"].between(0, 1e-3, inclusive="neither")).any():
                raise InputError(f"RACIPE's six decimals cannot hold {small.idxmax()}. Leave --format racipe out.")
            (folder / f"{prefix}.prs").write_bytes(format_ranges(plan.ranges))
        return cls(folder, prefix)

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

    def append(self, batch: Batch, labels: pd.DataFrame | None) -> None:
        """Add a rendered batch and its states' phenotypes."""
        text = dict(batch.files)
        if labels is not None:
            header = b"" if (self.folder / STATE_PHENOTYPES).exists() else header_line(labels.columns)
            text[STATE_PHENOTYPES] = header + bytes(lines(labels))
        for name, content in text.items():
            with (self.folder / name).open("ab") as file:
                file.write(content)


def read_labelled_states(folder: Path) -> pd.DataFrame:
    """Give the phenotype and the three predictors of each state that ``simulate`` wrote."""
    if absent := [name for name in (STATES, STATE_PHENOTYPES) if not (folder / name).is_file()]:
        raise InputError(
            f"{folder} has no {absent[0]}. Give the folder of a run of 'emtscope simulate' with phenotypes."
        )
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
