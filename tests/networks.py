"""Small networks, and RACIPE's equations written the slow and obvious way."""

import numpy as np
import pandas as pd


def table(text):
    return pd.DataFrame([link.split() for link in text.split(",")], columns=["source", "target", "type"])


TOGGLE, REPRESSILATOR = table("A B 2, B A 2"), table("A B 2, B C 2, C A 2")


def random_network(genes, links, seed, types=2):
    rng = np.random.default_rng(seed)
    source, target = np.divmod(rng.choice(genes**2, links, replace=False), genes)
    return pd.DataFrame(
        {
            "source": [f"g{i}" for i in source],
            "target": [f"g{i}" for i in target],
            "type": rng.integers(1, types + 1, links),
        }
    )


def log_rates(network, parameters, logs):
    """Give d log(x) / dt for levels in columns."""
    g, k, threshold, n, fold = (part[:, None] for part in network.split(parameters))
    bound = np.exp(np.clip(n * (logs[network.source] - np.log(threshold)), -300, 300))
    kind, into = network.kind[:, None], np.arange(len(g))[:, None] == network.target
    on_degradation = np.isin(kind, (3, 4))
    fold = np.where(on_degradation, 1 / fold, fold)
    factor = np.log((fold + (1 - fold) / (1 + bound)) / np.where(np.isin(kind, (1, 5)), fold, 1))
    production, degradation = (
        np.log(g) + into @ (factor * ~on_degradation),
        k * np.exp(into @ (factor * on_degradation)),
    )
    fast = into.any(axis=1, keepdims=True) & ~(into @ (kind < 5))
    return np.where(fast, 10, 1) * (np.exp(production - logs) - degradation)


def is_stable_state(network, parameters, log2):
    """Test by the rates themselves and the eigenvalues of their numerical derivative."""
    point, nudge = log2[:, None] * np.log(2), 1e-5 * np.eye(len(log2))
    jacobian = (log_rates(network, parameters, point + nudge) - log_rates(network, parameters, point - nudge)) / 2e-5
    return np.abs(log_rates(network, parameters, point)).max() < 1e-7 and np.linalg.eigvals(jacobian).real.max() < 0


def all_stable(ensemble):
    parameters = ensemble.parameters.set_index("model").iloc[:, 2:]
    return all(
        is_stable_state(ensemble.plan.network, parameters.loc[model].to_numpy(), levels)
        for model, levels in zip(ensemble.states["model"], ensemble.levels.to_numpy(), strict=True)
    )


def integrate(network, parameters, starts, seed, until=300):
    """Give the log2 levels that log-uniform starts reach in small Euler steps, as RACIPE takes them."""
    g, k, _, _, fold = network.split(parameters)
    depth = np.bincount(network.target, np.abs(np.log(fold)), len(g))
    logs = np.log(g / k)[:, None] - depth[:, None] * np.random.default_rng(seed).random((len(g), starts))
    for _ in range(until * 10):
        logs = logs + np.log1p(0.1 * log_rates(network, parameters, logs))
    return logs.T / np.log(2)


def replayed(folder, name, ensemble):
    """Give how many of RACIPE's stable states an ensemble has, and how many there are."""
    check = folder / f"{name}_check.tsv.gz"
    moving = set()
    if check.exists():
        moving = set(pd.read_csv(check, sep="\t").query("kind == 'moving'").set_index(["model", "state"]).index)
    ours, found = dict(list(ensemble.levels.groupby(ensemble.states["model"]))), []
    for file in folder.glob(f"{name}_solution_*"):
        for model, k, *levels in np.loadtxt(file, ndmin=2):
            for state, theirs in enumerate(np.reshape(levels, (int(k), -1)), 1):
                if (model, state) not in moving:
                    found.append(model in ours and np.abs(ours[model].to_numpy() - theirs).max(axis=1).min() < 0.01)
    return int(sum(found)), len(found)
