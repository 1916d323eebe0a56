"""Draw the network tutorial's figures, from the runs that it describes."""

import tempfile
from pathlib import Path

from cohort import keep

import emtscope


def tutorial(scratch: Path) -> None:
    runs = {
        ("teams", "influence"): emtscope.analyse_network("core6"),
        ("state_axis", "coexistence"): emtscope.simulate("core6", models=1000),
        ("sweep", "bifurcation"): emtscope.simulate("core6", models=200, signal="exTGFB", ramp=2000),
        ("noise_shares", "switching"): emtscope.simulate("core6", models=200, noise=[0.1, 0.3, 1], cells=6),
    }
    for names, result in runs.items():
        folder = result.write(scratch / names[0])
        print(result.summary(), end="\n\n")
        for name in names:
            keep(folder / f"{name}.png", f"network_{name}")
    keep(emtscope.simulate_lu2013(ramp=20_000).write(scratch / "lu2013") / "bifurcation.png", "network_lu2013")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tutorial(Path(folder))
