"""Boolean states and teams beside Boolean.jl, bmodel, the Teams package and published values."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", ROOT.parent / "shared" / "data")) / "dynamics"
PEER_STARTS = 30_000
SOURCES = {"Boolean_jl_count": "Boolean.jl", "bmodel_count": "bmodel", "published_frequency": "Published"}


def read(name: str, **options: object) -> pd.DataFrame:
    return pd.read_csv(DATA / f"{name}.tsv", sep="\t", index_col=0, **options)


def gaps_of(name: str, topology: emtscope.Topology) -> dict[str, float]:
    """Give the largest difference in a state's frequency from each source."""
    if not (DATA / f"boolean/{name}_states.tsv").exists():
        return {}
    theirs = read(f"boolean/{name}_states", dtype={"state": str})
    patterns = topology.states[list(topology.network.genes)].astype(str).sum(axis=1)
    ours = topology.states["frequency"].set_axis(patterns.tolist())
    assert set(ours.index) == set(theirs.index)
    return {
        label: (theirs[column] / (PEER_STARTS if column.endswith("count") else 1) - ours).abs().max()
        for column, label in SOURCES.items()
        if column in theirs
    }


def cell(value: float, digits: int) -> str:
    return "" if np.isnan(value) else f"{value:.{digits}f}"


def main() -> None:
    theirs = read("teams/strength")
    found = {name: emtscope.analyse_network(name) for name in theirs.index}
    ours = pd.DataFrame({name: topology.statistics for name, topology in found.items()}).T
    gaps = pd.DataFrame([gaps_of(name, one) for name, one in found.items()], ours.index)[list(SOURCES.values())]
    print(f"""# Teams and Boolean states

| Claim | Result |
|---|---|
| Team strength equals that of its authors' package, Teams, in {len(ours)} networks | Largest difference \
{(ours["team_strength"] - theirs["Teams_R"]).abs().max():.0e} |
| Frequencies of Boolean states agree with {PEER_STARTS:,} starts of Boolean.jl | Largest difference \
{gaps["Boolean.jl"].max():.4f} |
| They agree with {PEER_STARTS:,} starts of bmodel | Largest difference {gaps["bmodel"].max():.4f} |
| They agree with the published frequencies | Largest difference {gaps["Published"].max():.4f} |

## Teams

Published strengths of the four smallest networks are from the repository csbBSSE/Hybridness-in-EMP-Networks. The others
are model-labelled from the figures of Hari et al. 2022. **That of emt57 does not reproduce**, with their code or ours.
p is against 1,000 networks with shuffled signs.

| Network | Core genes | Strength | Teams package | Published | Mean of shuffled networks | p |
|---|---|---|---|---|---|---|""")
    for name, row in ours.iterrows():
        strengths = row["team_strength"], *theirs.loc[name, ["Teams_R", "published"]], row["shuffled_mean"]
        cells = " | ".join(cell(value, 3) for value in (*strengths, row["team_strength_p"]))
        print(f"| {name} | {row['core_genes']:.0f} | {cells} |")
    print(f"""
## Boolean states

The last three columns give the largest difference in any state's frequency. Sampling {PEER_STARTS:,} starts has a
standard error of up to 0.003. Published frequencies are from the same repository. Ours are exact up to 22 genes, and
beyond that from a million starts.

| Network | Steady states | Starts that never settle | {" | ".join(gaps)} |
|---|---|---|---|---|---|""")
    for name, row in ours.iterrows():
        states = f"{'' if row['all_states_counted'] else 'at least '}{row['steady_states']:,.0f}"
        print(f"| {name} | {states} | {row['unsettled']:.1%} | {' | '.join(cell(gap, 4) for gap in gaps.loc[name])} |")


if __name__ == "__main__":
    main()
