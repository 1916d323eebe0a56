"""The questions that a simulation answers about stable states, phenotypes and perturbations."""

import pandas as pd

from emtscope.circuits.phenotypes import OTHER
from emtscope.circuits.sorting.axis import Axis
from emtscope.circuits.sorting.tree import named_genes
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.screen import Screen
from emtscope.circuits.steady.shifts import PAIRED_MODELS
from emtscope.core.wording import all_of, count, shorten
from emtscope.report.parts import Finding

_WORTH_NAMING = 0.005
_EFFECT = "What does the perturbation do?"


def ensemble_findings(ensemble: Ensemble) -> list[Finding]:
    """Give the findings, the most wanted first."""
    steps = [
        _phenotypes,
        *[_doses, _coexistence] * (not _all_defining_genes_forced(ensemble)),
        _multistability,
        _scores,
    ]
    return [finding for step in steps if (finding := step(ensemble))]


def is_scored(ensemble: Ensemble) -> bool:
    """Tell whether its states have the EMT metric."""
    labels = ensemble.first_phenotypes
    return labels is not None and "mu" in labels and bool(labels["mu"].count())


def screen_findings(screen: Screen) -> list[Finding]:
    """Name the perturbations that push hardest toward each phenotype; those toward E and M answer questions."""
    table = screen.table[screen.table["phenotype"] != OTHER]
    detail = (
        f"Each of {count(table['label'].nunique(), 'single perturbation')} was tried on the same "
        f"{count(screen.plan.models, 'model')}. A shift is the change in the share of starts that end in a phenotype, "
        "in percentage points; its interval is not corrected for the number of perturbations."
    )
    findings, names = list[Finding](), table["phenotype"].unique()
    for name, rows in table.groupby("phenotype", sort=False):
        best = rows[rows["lower"] > 0].nlargest(3, "shift")
        told = all_of([f"{shorten(row.label)} ({100 * row.shift:+.0f} points)" for row in best.itertuples()])
        headline = f"Toward {shorten(name)}: {told or 'no perturbation clearly shifts the starts'}."
        if name in (names[0], names[-1]) or len(names) <= 3:
            question = f"Which single perturbations favour {shorten(name)} most?"
            findings.append(Finding(f"{told or 'None clearly does'}.", "" if findings else detail, question, "screen"))
        else:
            findings.append(Finding(headline))
    return findings


def _named(ensemble: Ensemble) -> pd.DataFrame:
    if ensemble.phenotypes is None or ensemble.clusters is None:
        return pd.DataFrame()
    table = ensemble.phenotypes.iloc[: len(ensemble.clusters.names)].dropna(subset="share")
    return table[(table["phenotype"] != OTHER) | (table.filter(like="share").max(axis=1) >= _WORTH_NAMING)]


def _phenotypes(ensemble: Ensemble) -> Finding:
    question = "Which phenotypes do the stable states have?"
    if (table := _named(ensemble)).empty:
        return Finding(f"None was named: {ensemble.why_no_phenotypes or 'no model has a stable state'}.", "", question)
    if _all_defining_genes_forced(ensemble):
        return Finding("That cannot be told: every gene that defines the phenotypes is perturbed.", "", _EFFECT)
    if ensemble.perturbations:
        return _perturbation(table, {one.target for one in ensemble.perturbations if one.kind == "knock-down"})
    states, starts = (
        all_of([f"{shorten(name)} {share:.1%}" for name, share in zip(table["phenotype"], table[column], strict=True)])
        for column in ("share", "basin_share")
    )
    headline, detail = f"{states} of the distinct states", f"By share of the starts that end in them: {starts}."
    axis = ensemble.clusters
    if axis is not None and axis.one_cloud:
        detail = f"The tables cut it into slices, which are no types of cell: {headline}."
        figure = "state_axis" if isinstance(axis, Axis) else "heat_map"
        return Finding("No distinct ones: the states form one cloud.", detail, question, figure)
    if not isinstance(axis, Axis):
        return Finding(f"{headline}.", detail, question, "heat_map")
    if "hybrid" in axis.names and axis.cuts(axis.side).overlap:
        headline += "; E and M overlap, so the hybrid states are only those between them and no group of their own"
    return Finding(f"{headline}.", detail, question, "state_axis")


def _all_defining_genes_forced(ensemble: Ensemble) -> bool:
    if not ensemble.perturbations or (table := _named(ensemble)).empty:
        return False
    return not table["unperturbed_share"][table["phenotype"] != OTHER].any()


def _perturbation(table: pd.DataFrame, silenced: set[str]) -> Finding:
    """A perturbation can drain a state's basin and leave the state, so only the starts show which way it pushes."""
    # A silenced gene is not high, and the other genes may not tell such phenotypes apart.
    misnamed = table[[bool(silenced & set(named_genes(name))) for name in table["phenotype"]]]
    table, columns = table.drop(misnamed.index), ["phenotype", "basin_share", "unperturbed_basin_share"]
    rows = [(shorten(name), *shares) for name, *shares in table[columns].itertuples(index=False)]
    if len(misnamed):
        like = " or ".join(f"'{shorten(name)}'" for name in misnamed["phenotype"])
        rows.append((f"states whose other genes are as in {like}", *misnamed[columns[1:]].sum()))
    shares = [f"{name} {share:.1%} (unperturbed {before:.1%})" for name, share, before in rows]
    shifts = [
        f"{shorten(row.phenotype)} {100 * row.shift:+.1f} ({100 * row.lower:+.1f} to {100 * row.upper:+.1f})"
        for row in table.dropna(subset="lower").itertuples()
    ]
    gaining = table[table["lower"] > 0].nlargest(1, "shift")["phenotype"]
    verdict = f"It favours {shorten(gaining.item())}" if len(gaining) else "Nothing clear"
    detail = f"Shifts in percentage points, with 95% intervals: {all_of(shifts)}." if shifts else ""
    return Finding(f"{verdict}: the starts end in {all_of(shares)}.", detail, _EFFECT, "perturbation")


def _doses(ensemble: Ensemble) -> Finding | None:
    if (table := ensemble.doses) is None:
        return None
    question, table = "How does that depend on the dose?", table[table["phenotype"] != OTHER]
    if (clear := table[table["lower"] > 0]).empty:
        return Finding(f"No phenotype gains clearly, up to {table['fold'].max():g}-fold.", "", question, "doses")
    own = table[table["phenotype"] == (name := clear.loc[clear["shift"].idxmax(), "phenotype"])]
    steps = [f"{row.share:.0%} at {row.fold:g}-fold" for row in own.itertuples()]
    return Finding(
        f"In the first {count(min(ensemble.plan.models, PAIRED_MODELS), 'model')}, {shorten(name)} goes from "
        f"{own['unperturbed_share'].iloc[0]:.0%} of the starts to "
        f"{all_of(steps if len(steps) <= 3 else [steps[0], steps[len(steps) // 2], steps[-1]])}.",
        "A dose is the fold by which the production of every perturbed gene is raised or reduced.",
        question,
        "doses",
    )


def _coexistence(ensemble: Ensemble) -> Finding | None:
    if (table := ensemble.coexistence) is None or (ensemble.clusters and ensemble.clusters.one_cloud):
        return None
    question = "Can one model hold several phenotypes?"
    several = table[[len(set(names.split(" + ")) - {OTHER}) > 1 for names in table["phenotypes"]]]
    if several.empty:
        return Finding("None of these models does.", "", question, "coexistence")
    common = [f"{shorten(row.phenotypes)} ({row.share:.1%})" for row in several.head(2).itertuples()]
    return Finding(
        f"Yes, {several['share'].sum():.1%} of the models do, most often {' or '.join(common)}.",
        "In such a model, cells with the same parameters can rest in different phenotypes.",
        question,
        "coexistence",
    )


def _multistability(ensemble: Ensemble) -> Finding:
    table = ensemble.multistability
    usual = table.loc[table["models"].idxmax()]
    return Finding(
        f"Most often {usual['states']:.0f}; {table['share'][table['states'] > 1].sum():.1%} of the models have "
        f"several, and there are {count((table['states'] * table['models']).sum(), 'stable state')} in all.",
        "More starts find more of the rare states.",
        "How many stable states does a model have?",
        "states_per_model",
    )


def _scores(ensemble: Ensemble) -> Finding | None:
    if not is_scored(ensemble):
        return None
    scored = _named(ensemble).query(f"phenotype != {OTHER!r}").dropna(subset="mu")
    return Finding(
        f"mu of the phenotypes' mean signatures, under the scaling {ensemble.scaling}: "
        f"{'; '.join(f'{shorten(row.phenotype)} {row.mu:.2f}' for row in scored.itertuples())}.",
        "These depend on the scaling, which the paper does not state; none reproduces its four scores.",
    )
