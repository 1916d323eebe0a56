"""A study's TSV files."""

from emtscope.report.tables import Tables, curve_tables, gene_tables, sample_table, score_tables
from emtscope.study.run import Study


def study_tables(study: Study) -> Tables:
    """Give the tables of each part that ran."""
    tables = score_tables(study.scores) | gene_tables(study.cohort) | {"samples": sample_table(study.cohort)}
    if study.stroma is not None:
        tables["stroma"] = study.stroma
    if study.groups is not None:
        tables |= {"groups": study.groups.summary, "group_tests": study.groups.tests}
    if (prognosis := study.prognosis) is not None:
        left_out = [reason or None for reason in prognosis.outcome.left_out]
        tables["samples"] = tables["samples"].assign(left_out_of_survival=left_out)
        tables |= curve_tables(prognosis.curves) | {"cox": prognosis.cox}
    return tables
