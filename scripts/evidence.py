"""Measure again what docs/validation.md or docs/benchmarks.md reports, and rewrite the page.

    python scripts/evidence.py validation|benchmarks [TOPIC ...]

Each topic is a script in the folder of that name, which prints its sections. Topics that are not named keep theirs.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOPICS = {
    "validation": ["scores", "train", "simulate", "markers", "pathways", "pairs", "compare", "invariance"],
    "benchmarks": [
        "score_table",
        "score_cells",
        "train",
        "simulate",
        "markers",
        "pathways",
        "pairs",
        "compare",
    ],
}
OPENINGS = {
    "validation": """# Validation

Each published or reference figure beside emtscope's, with those that do not reproduce and why. `make validation`
computes all of emtscope's again from the [reference data](contributing.md#tests) and rewrites this page.
""",
    "benchmarks": """# Benchmarks

Each method against a peer in the same run, with its memory and its growth at ten times the size. Times are without the
compilation that a method needs once. `make benchmarks` measures them again and rewrites this page; do not edit it. The
[peers](contributing.md#evidence) must be installed. Ratios can vary by a third between runs.
""",
}


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores, {name[1] if name else platform.machine()}, Python {platform.python_version()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=TOPICS)
    parser.add_argument("topics", nargs="*")
    kind, asked = vars(parser.parse_args()).values()
    if unknown := set(asked) - set(TOPICS[kind]):
        parser.error(f"no topic {unknown.pop()}; there are {', '.join(TOPICS[kind])}")
    page = ROOT / "docs" / f"{kind}.md"
    sections = (
        dict(re.findall(r"<!-- (\w+) -->\n\n(.*?)(?=\n<!-- |\Z)", page.read_text("utf-8"), re.S))
        if page.exists()
        else {}
    )
    for topic in asked or TOPICS[kind]:
        print(topic, file=sys.stderr)
        done = subprocess.run(
            [sys.executable, f"{kind}/{topic}.py"], cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8"
        )
        sections[topic] = done.stdout.strip() + "\n" + f"\nHardware: {hardware()}.\n" * (kind == "benchmarks")
        parts = [f"<!-- {name} -->\n\n{sections[name]}" for name in TOPICS[kind] if name in sections]
        page.write_text("\n".join([OPENINGS[kind], *parts]), encoding="utf-8")


if __name__ == "__main__":
    main()
