"""Measure again what docs/validation/ or docs/benchmarks/ reports, and rewrite those pages.

    python scripts/evidence.py validation|benchmarks [TOPIC ...]

Each topic is a script in the folder of that name, which prints its page. The first table of a page has the columns
Claim and Result, and the overview, docs/validation.md or docs/benchmarks.md, gathers those tables.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OPENINGS = {
    "validation": """# Validation

Each claim below was measured against a published figure, another program or a known truth. A topic's page gives the
method and the details, with what does not reproduce and why. `make validation` measures everything again from the
[reference data](contributing.md#tests) and rewrites these pages.
""",
    "benchmarks": """# Benchmarks

Each method is timed against another program in the same run. A topic's page gives the times, the memory and how both
grow with the input. `make benchmarks` measures everything again and rewrites these pages; the
[other programs](contributing.md#evidence) must be installed. Ratios can vary by a third between runs.
""",
}


def topics(kind: str) -> list[str]:
    """Name the scripts that can be run, as opposed to those that they import."""
    return sorted(file.stem for file in (ROOT / kind).glob("*.py") if "__main__" in file.read_text("utf-8"))


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{os.cpu_count()} cores, {name[1] if name else platform.machine()}, Python {platform.python_version()}"


def overview(kind: str) -> str:
    """Gather each page's table of claims under its linked title."""
    parts = {}
    for page in (ROOT / "docs" / kind).glob("*.md"):
        text = page.read_text("utf-8")
        title, claims = text.partition("\n")[0].removeprefix("# "), re.search(r"\| Claim \|.*\n(\|.*\n)+", text)
        parts[title] = f"## [{title}]({kind}/{page.name})\n\n{claims[0] if claims else ''}"
    contents = f"```{{toctree}}\n:hidden:\n:glob:\n\n{kind}/*\n```\n"
    return "\n".join([OPENINGS[kind], *(parts[title] for title in sorted(parts)), contents])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=OPENINGS)
    parser.add_argument("topics", nargs="*")
    kind, asked = vars(parser.parse_args()).values()
    if unknown := set(asked) - set(topics(kind)):
        parser.error(f"no topic {unknown.pop()}; there are {', '.join(topics(kind))}")
    for topic in asked or topics(kind):
        print(topic, file=sys.stderr)
        done = subprocess.run(
            [sys.executable, f"{kind}/{topic}.py"], cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8"
        )
        page = done.stdout.strip() + "\n" + f"\nHardware: {hardware()}.\n" * (kind == "benchmarks")
        (ROOT / "docs" / kind / f"{topic}.md").write_text(page, encoding="utf-8")
        (ROOT / "docs" / f"{kind}.md").write_text(overview(kind), encoding="utf-8")


if __name__ == "__main__":
    main()
