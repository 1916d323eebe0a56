"""A gene-pair signature's calls in a study, beside the EMT scores."""

from dataclasses import replace

from emtscope.cohort.bulk import bulk_samples
from emtscope.pairs.signature import Signature
from emtscope.report.result import Result
from emtscope.study.section import StudyInputs, StudySection


def _run(inputs: StudyInputs, signature: Signature) -> Result:
    from emtscope.pairs.validation.signatures import judge_signatures

    scores, spoken = [], {}
    for name, method in inputs.main.items():
        score = inputs.scores.table[name]
        # Mesenchymal counts as riskier.
        if method.direction < 0:
            score = (-score).rename(f"minus {name}")
            spoken[score.name] = f"{name} with its sign reversed"
        scores.append(score)
    result = judge_signatures(
        bulk_samples(inputs.cohort),
        {"signature": signature},
        inputs.outcome,
        inputs.covariates,
        scores,
        seed=inputs.seed,
    )
    return replace(result, prefix="signature_", spoken=spoken)


SECTION = StudySection("signature", ["signature"], _run, "The signature was not applied")
