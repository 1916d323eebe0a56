"""Whether a study's cell lines are hybrid, or mixtures of epithelial and mesenchymal cells."""

from emtscope.cohort.model import Dataset
from emtscope.report.result import Result
from emtscope.study.section import StudyInputs, StudySection


def _run(inputs: StudyInputs, lines: Dataset) -> Result:
    from emtscope.mixtures.samples import mixture

    return mixture(lines, calls=inputs.scores.table["call"])


SECTION = StudySection("mixture", ["cell_lines"], _run, "Hybrids were not told from mixtures")
