"""``network`` against bmodel. EMTSCOPE_BMODEL names a folder with its source."""

import os
import sys
import time
from collections.abc import Callable

import numpy as np

from emtscope.circuits.network import Network
from emtscope.circuits.plan import Workers, load_network
from emtscope.circuits.topology.boolean import Ends, Rule, exact_ends, sampled_ends, with_unreached
from emtscope.circuits.topology.shuffles import shuffled_strengths

STARTS, PEER_STARTS, SHUFFLES = 500_000, 4_000, 10_000
ONE_THREAD = Workers(1, None)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    before = time.process_time()
    work(*arguments)
    return time.process_time() - before


def free(name: str) -> Rule:
    network = load_network(name)
    return Rule(network, np.zeros(len(network.genes), np.int64))


def bmodel(network: Network) -> float:
    """Time its compiled update loop alone, without the tables that it builds around it."""
    if not (folder := os.environ.get("EMTSCOPE_BMODEL")):
        return np.nan
    sys.path.append(folder)
    from bmodel.rules import majority_fast

    n, signs = len(network.genes), np.zeros((len(network.genes),) * 2)
    signs[network.target, network.source] = 2 * network.activates - 1
    arguments = n, signs, np.identity(n) + 2 * signs, 1000, np.empty(0), np.empty(0, np.int64)
    majority_fast(*arguments)
    return seconds(lambda: [majority_fast(*arguments) for _ in range(PEER_STARTS)]) / PEER_STARTS


def main() -> None:
    small = free("grhl4")
    exact_ends(small)
    with_unreached(small, sampled_ends(small, 10, 0, ONE_THREAD), 10)
    rules = {name: free(name) for name in ("emt22", "emt26", "emt72")}
    ours = {name: seconds(sampled_ends, rule, STARTS, 0, ONE_THREAD) / STARTS for name, rule in rules.items()}
    theirs = {name: bmodel(rule.network) for name, rule in rules.items()}
    print("# Teams and Boolean states\n\n| Claim | Result |\n|---|---|")
    for name in rules:
        ratio = f"{theirs[name] / ours[name]:.0f} times as fast" if theirs[name] > 0 else "Not measured"
        print(f"| A Boolean start of {name}, against bmodel | {ratio} |")
    print(f"""
CPU time on one thread, after compiling. emtscope follows {STARTS:,} independent starts and tallies their states.
bmodel's figure is for {PEER_STARTS:,} calls of its compiled loop `majority_fast` alone, which stops at 1,000 updates.

| Network | emtscope, microseconds a start | bmodel, microseconds a start |
|---|---|---|""")
    for name in rules:
        peer = f"{theirs[name] * 1e6:.0f}" if theirs[name] > 0 else "not measured: set EMTSCOPE_BMODEL"
        print(f"| {name} | {ours[name] * 1e6:.2f} | {peer} |")
    unseen, emt26 = Ends(np.empty((0, 1), np.int64), np.empty(0), 1, 1), rules["emt26"]
    print(f"""
| Other work | CPU seconds |
|---|---|
| Exact frequencies of emt22, over its 4,194,304 starts | {seconds(exact_ends, rules["emt22"]):.2f} |
| Listing every steady state of emt26 | {seconds(with_unreached, emt26, unseen, 1000):.4f} |
| Team strength of {SHUFFLES:,} shuffles of emt26 | \
{seconds(shuffled_strengths, emt26.network, SHUFFLES, None, 0, ONE_THREAD):.2f} |""")


if __name__ == "__main__":
    main()
