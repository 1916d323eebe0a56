"""What should be known about any simulation: how firm its phenotypes are, and what its perturbations mean."""

from collections.abc import Iterator, Sequence

from emtscope.circuits.perturb import Perturbation
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import Plan
from emtscope.core.notes import Note
from emtscope.core.wording import all_of


def notes_on(
    plan: Plan, clusters: Phenotypes | None, applied: Sequence[Perturbation] = (), screened: Sequence[Perturbation] = ()
) -> Iterator[Note]:
    """Give the notes of a run with some perturbations ``applied`` together, or ``screened`` one at a time."""
    yield from () if clusters is None else clusters.notes
    if forced := [one.target for one in applied if one.kind != "remove-link"]:
        yield Note(
            "sorted-without-genes",
            f"States, the unperturbed ones too, are sorted without {all_of(forced)}: a phenotype's name says which "
            "pattern the other genes show.",
        )
    if plan.replayed is not None:
        yield Note(
            "replayed",
            "Any perturbation of the run that saved the parameters is in them, and is not named here.",
        )
    if any(one.activation for one in (*applied, *screened)):
        # Whoever asks to remove an activation probably expects the opposite.
        yield Note(
            "lock-on",
            "As in RACIPE, removing an activation leaves its target fully activated, so it is called lock-on. To "
            "silence an activator, knock it down.",
            "caution" if applied else "information",
        )
