"""What is reported of noisy cells."""

from dataclasses import asdict

import pandas as pd

from emtscope.circuits.dynamics.noise.jobs import STEP, Schedule
from emtscope.circuits.dynamics.noise.run import Noise
from emtscope.circuits.published.catalogue import KOHAR_2018
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.core.citations import Cited
from emtscope.core.wording import all_of, count, number, shorten
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel

_WORTH_NAMING = 0.005
_SWITCHING = "Does noise make cells switch state?"


def noise_report(ensemble: Ensemble, noise: Noise) -> Report:
    """Tell how often cells switch, and where they are."""
    findings, tables = [_switching(noise)], {}
    if noise.shares is not None and noise.rates is not None:
        if noise.multistable and len(shares := noise.schedule.informative(noise.shares)):
            findings.insert(0 if noise.schedule.anneal else 1, _shares(noise, shares))
        tables = {"noise_shares": noise.shares, "noise_rates": noise.rates}
    record = {"noise": asdict(noise.schedule)}
    return Report(tables, findings, lambda: _sections(ensemble, noise), [_method(noise.schedule)], record)


def _switching(noise: Noise) -> Finding:
    schedule = noise.schedule
    if not noise.multistable:
        return Finding("No model has two stable states between which a cell could switch.", "", _SWITCHING)
    if (mixing := schedule.informative(noise.mixing)).empty:
        headline = f"This run cannot tell, since noise {min(schedule.levels):g} drowns the states."
        return Finding(headline, "", _SWITCHING)
    level, models, _ = mixing.loc[mixing["noise"].idxmax()]
    if not models:
        return Finding(
            f"No switch was seen at noise {level:g}, in {count(schedule.cells, 'cell')} a model over {schedule.time:g} "
            "time units, so the shares are those of the starts and not stationary.",
            "Each rate has only an upper bound: 3 over the time spent in its state.",
            _SWITCHING,
        )
    where = f" in {models:,.0f} of {noise.multistable:,} multistable models" * (noise.multistable > 1)
    headline, figure = f"At noise {level:g} cells switch{where}", ""
    if noise.rates is not None and noise.shares is not None:
        rates, shares = (table[table["noise"] == level] for table in (noise.rates, noise.shares))
        commonest = shares.nlargest(2, "share")["phenotype"]
        between = rates[rates["from"].isin(commonest) & rates["to"].isin(commonest)]
        if between["switches"].any():
            told = [
                f"{number(rate) if rate > 0 else f'under {bound:.2g}'} from {shorten(source)} to {shorten(target)}"
                for source, target, rate, bound in between[["from", "to", "rate", "upper_bound"]].to_numpy()
            ]
            headline += f", at rates per time unit of {all_of(told)}"
        elif not rates["switches"].any():
            headline += ", but only between states of the same phenotype"
        figure = "switching" if rates["switches"].any() else ""
    detail = (
        "A rate is the number of switches over the time that cells spent in the first state, in all models together."
    )
    return Finding(f"{headline}.", detail, _SWITCHING, figure)


def _shares(noise: Noise, table: pd.DataFrame) -> Finding:
    schedule, ends = noise.schedule, table.groupby("phenotype", sort=False)["share"].agg(["first", "last"])
    ends, (first, last) = ends[ends.max(axis=1) >= _WORTH_NAMING], table["noise"].iloc[[0, -1]]

    def told(column: str) -> str:
        return all_of([f"{shorten(name)} {share:.0%}" for name, share in ends[column].items()])

    detail = "Shares are of the cells' time in the second half of each level."
    if schedule.anneal:
        headline = f"Cooled from noise {schedule.levels[0]:g}, the cells end as {told('last')}."
        return Finding(headline, detail, "Where does annealing leave the cells?", "noise_shares")
    headline = f"At noise {last:g} the shares are {told('last')}"
    if first != last:
        headline += f", against {told('first')} at {first:g}"
    if (table["models_stationary"].iloc[[0, -1]] < noise.multistable).any():
        headline += "; they still depend on where the cells started"
    return Finding(f"{headline}.", detail, "Where do noisy cells spend their time?", "noise_shares")


def _method(schedule: Schedule) -> str:
    size = "" if schedule.unscaled else " times each gene's median level"
    levels = (
        f"lowered from {schedule.levels[0]:g} to none in {len(schedule.levels) - 1} steps"
        if schedule.anneal
        else f"of {all_of([f'{level:g}' for level in schedule.levels])}"
    )
    looks = f"every {schedule.look_every:g} time units" if schedule.look_every else "at every step"
    return Cited(
        f"After {KOHAR_2018}, {count(schedule.cells, 'cell')} of each model received additive white noise "
        f"{levels}{size}, {'clipped' if schedule.clip else 'reflected'} at zero, for {schedule.time:g} time units a "
        f"level, in steps of at most {STEP} lifetimes of the fastest gene. Cells started in the stable states, "
        f"{'in proportion to their basins' if schedule.anneal else 'in equal numbers'}, and a cell was counted as "
        f"having switched once it was three quarters of the way to another state, looking {looks}.",
        KOHAR_2018,
    )


def _sections(ensemble: Ensemble, noise: Noise) -> list[Section]:
    from emtscope.circuits.dynamics.noise.figures import noise_shares, switching_graph

    if noise.rates is None or (rates := noise.schedule.informative(noise.rates)).empty:
        return []
    across = "cells" if ensemble.plan.models == 1 else "models"
    caption = f"Shares against noise, with 95% intervals across {across}."
    if not noise.schedule.anneal:
        caption += " Open points are not stationary in every model."
    if max(noise.schedule.levels) > noise.schedule.drowned_above:
        caption += f" Above {noise.schedule.drowned_above:g}, noise drowns the states."
    pictures = [Picture("noise_shares", caption, [panel(noise_shares, ensemble)], (4, 2.8))]
    if rates["switches"].any():
        level = rates["noise"].max()
        caption = f"Switches per cell and time unit, at noise {level:g}. A circle's area grows with its share."
        pictures.append(Picture("switching", caption, [panel(switching_graph, ensemble, noise=level)], (3.8, 3.2)))
    caption = f"Rates with standard errors across {across}; where no switch was seen, a 95% upper bound."
    return [Section("Noise", (), pictures, [Table(caption, noise.rates, "noise_rates.tsv")])]
