"""The list of sections, and those that a study borrows from other features."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import emtscope
from emtscope.clinical.outcome.read import read_outcome
from emtscope.datasets.simulate import marker_genes
from emtscope.report.parts import Finding, Report
from emtscope.report.result import Result
from emtscope.study.catalogue import SECTIONS
from emtscope.study.increment import default_horizon
from emtscope.study.section import StudySection

OUTCOME = {"time": "os_months", "event": "status"}


@dataclass(frozen=True)
class Sizes(Result):
    table: pd.DataFrame

    @property
    def report(self):
        return Report({"sizes": self.table}, [Finding(f"There are {len(self.table)} groups.")], list, ["We counted."])


def sizes(inputs, groups):
    return Sizes(groups[inputs.described].value_counts().reset_index())


def figures(result):
    return [picture.name for section in result.report.sections() for picture in section.pictures]


def test_a_new_section_is_one_line(simulated, counts, tmp_path):
    SECTIONS.append(StudySection("sizes", ["groups"], sizes, "No groups were counted"))
    try:
        study, bare = emtscope.run_study(*simulated, group="subtype"), emtscope.run_study(counts)
    finally:
        SECTIONS.pop()
    assert study.sections["sizes"].table["count"].sum() == 120
    assert "There are 3 groups." in study.summary()
    assert (study.write(tmp_path, report=False) / "sizes.tsv").exists()
    assert "sizes" not in bare.sections
    assert "No groups were counted: give group=." in bare.skipped


def test_only_a_section_that_was_asked_for_is_missed_with_a_caution(counts):
    with pytest.warns(emtscope.EmtscopeWarning, match="No pathways were scored"):
        study = emtscope.run_study(counts, sets={"none": ["NOSUCHGENE"]})
    assert [note.level for note in study.skipped] == ["information", "information", "caution"]
    assert (study.groups, study.prognosis, study.pathways, study.placement) == (None, None, None, None)


def test_python_writes_what_the_command_does(simulated, run, write, tmp_path):
    counts, clinical = write(simulated[0].iloc[:, -40:]), write(simulated[1], "clinical.tsv")
    done = run("study", counts, "--clinical", clinical, "--time", "os_months", "--event", "status", "--seed", 3)
    folder = emtscope.run_study(counts, clinical, **OUTCOME, seed=3).write(tmp_path / "python", report=False)
    ours, theirs = (json.loads(Path(one, "run.json").read_text()) for one in (folder, done.folder))
    for key in ("files", "findings", "inputs", "seed"):
        assert ours[key] == theirs[key]


@pytest.mark.parametrize(
    ("unit", "stretch", "horizon"), [("years", 2, 5), ("Days", 365, 1096), ("months", 1, 3.3), ("", 10, 33)]
)
def test_the_default_horizon_suits_the_follow_up(unit, stretch, horizon):
    table = pd.DataFrame({"t": np.linspace(0, 4.5, 101) * stretch, "status": np.arange(101) % 2})
    assert default_horizon(read_outcome(table, {"time": "t", "event": "status", "time_unit": unit})) == horizon


def test_a_score_s_increment_is_that_of_a_marker(simulated):
    study = emtscope.run_study(*simulated, **OUTCOME, covariates=["age", "stage"], lead="mu")
    table = simulated[1].join(study.scores.table["mu"], on="sample")
    alone = emtscope.marker_increment(table, **OUTCOME, base=["age", "stage"], marker="mu", horizon=60, positive="high")
    pd.testing.assert_frame_equal(study.increments.scores["mu"].statistics().drop("hr"), alone.statistics().drop("hr"))
    assert "by 60 months from age and stage" in study.increments.summary()
    assert "give covariates=" in emtscope.run_study(*simulated, **OUTCOME).skipped[-1]
    assert "past the horizon" in emtscope.run_study(*simulated, **OUTCOME, covariates="age", horizon=500).skipped[-1]


def test_a_pathway_s_hazard_ratio_is_that_of_its_own_cox_model(simulated):
    sets = marker_genes()
    sets = {"age": sets["mesenchymal"], "other": simulated[0].index[5000:5040].tolist(), "absent": ["NOTHING"]}
    pathways = emtscope.run_study(*simulated, **OUTCOME, covariates="age", sets=sets).pathways
    cox, score = pathways.cox.set_index("set"), pathways.scores.table["age"][:120]
    table = simulated[1].join((score / score.std()).rename("pathway"), on="sample")
    direct = emtscope.survival(table, **OUTCOME, covariates=["pathway", "age"]).cox.terms.iloc[0]
    assert (set(cox.index), cox["p"].is_monotonic_increasing) == ({"age", "other"}, True)
    assert cox.loc["age", ["hr", "p"]].tolist() == pytest.approx([direct["hr"], direct["p"]])
    assert cox["q"].tolist() == pytest.approx(stats.false_discovery_control(cox["p"]))
    assert "adjusted for age" in pathways.summary()
    assert figures(pathways) == ["pathway_forest", "pathway_heatmap"]
    assert "pathway_cox" not in emtscope.run_study(simulated[0].iloc[:, :12], sets=sets).tables


def test_two_groups_are_paired_in_the_atlas(demo_files):
    data = demo_files / "counts.tsv", demo_files / "clinical.tsv"
    options = {"atlas": demo_files, "group": "subtype", "where": ["subtype!=dedifferentiated", "age>60"]}
    placement = emtscope.run_study(*data, sets="emt", **options).placement
    assert {placement.close_pairs.first, placement.close_pairs.second} == {"differentiated", "intermediate"}
    assert figures(placement)[-2:] == ["close_pairs", "sample_profile_1"]
    assert emtscope.run_study(*data, **options).placement.close_pairs is None


def test_a_signature_is_judged_beside_the_scores(simulated, write):
    signature = write("high\tlow\nVIM\tCDH1\nVIM\tCLDN7\nZEB1\tGRHL2\nFN1\tEPCAM\n")
    result = emtscope.run_study(*simulated, **OUTCOME, signature=signature).signature
    performance = result.tables["signature_performance"].set_index("marker")
    assert performance.index.tolist() == [
        "signature call",
        "signature votes",
        "cancer_emt",
        "mu",
        "minus gs76",
        "ks_tumour",
    ]
    assert (performance["c"].drop("signature call") > 0.5).all()
    assert "of 120 samples" in result.summary()
    assert "signature_performance" not in emtscope.run_study(*simulated, signature=signature).tables
