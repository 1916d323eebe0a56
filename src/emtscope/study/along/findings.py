"""What the scores, states and gene sets do along a course, in sentences."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from emtscope.cells.findings import percent
from emtscope.cells.states import TAN_SHARE
from emtscope.cells.verdicts import SHARES
from emtscope.core.wording import all_of, capital, count, interval, listing, p_value, phrases, shorten
from emtscope.report.parts import SIGNIFICANT, Finding
from emtscope.scores.method import ScoreMethod
from emtscope.study.along.section import UNTESTABLE, Trend
from emtscope.study.along.trends import ANY_DIFFERENCE, BETWEEN_GROUPS, GAP, REMOVAL, TREND

# A second chance to find a change, after the trend, must add few false ones.
_WITHOUT_TREND = 0.01
_MOST_TOLD = 3
# Without a test, less is no change: of the cells' standard deviation, of a bulk score's range, and of all cells.
_OF_SPREAD, _OF_RANGE, _OF_CELLS = 0.2, 0.05, 0.02
_PEAK = 0.1
"""By so much must a share stand above both its ends."""
_STATE_NAMES = dict(zip(SHARES, ("E", "hybrid", "M"), strict=True))


def findings(trend: Trend) -> list[Finding]:
    """Answer for the lead score, its return after removal, the states of cells, and the gene sets."""
    found, lead = [], next(iter(trend.main.values()), None)
    if lead is not None and lead.name in trend.depth.scores:
        found.append(_with_depth(trend, lead))
        lead = next((method for name, method in trend.main.items() if name not in trend.depth.scores), None)
    if lead is not None:
        groups = _groups(trend, lead)
        change = _change(trend, lead, groups[0]) if len(groups) == 1 else _by_group(trend, lead, groups)
        again = {"question": "Does it change by a score that ignores depth?", "figure": "trend_scores"}
        found.append(change._replace(**again) if found else change)
        found += [_between(trend, lead)] if len(trend.series) > 1 else []
        found += _after_removal(trend, lead, groups)
    return found + ([] if trend.shares is None else [_states(trend, trend.shares)]) + _sets(trend)


def ranked_sets(trend: Trend) -> list[str]:
    """Give the gene sets in order of the evidence that they change; without replicates, of their relative change."""
    tests = trend.tests[trend.tests["score"].isin(trend.sets) & (trend.tests["test"] == ANY_DIFFERENCE)]
    if tests["p"].count():
        return tests.groupby("score")["p"].min().sort_values(kind="stable").index.tolist()
    means = trend.table[trend.table["score"].isin(trend.sets)].groupby("score")["mean"]
    size = means.max() - means.min()
    # The scores of cells count genes, and so grow with a set's size.
    size = size if trend.of_cells is None else size / np.sqrt(means.mean())
    return size.sort_values(ascending=False, kind="stable").index.tolist()


def _groups(trend: Trend, method: ScoreMethod) -> list[str]:
    return [group for group in trend.series if len(trend.levels_of(method.name, group))]


def _treated(trend: Trend, score: str, group: str) -> pd.DataFrame:
    return trend.levels_of(score, group).drop(index=list(trend.course.removed), errors="ignore")


def _level(trend: Trend, level: object) -> str:
    """Give a bare number its column's name, as in 'hours = 72'."""
    bare = str(level).replace(".", "").replace(",", "").lstrip("-").isdigit() and not trend.course.continuous
    return f"{shorten(trend.along, 20)} = {level}" if bare else shorten(level, 24)


def _mean(levels: pd.DataFrame, place: int) -> str:
    """Give one of the means, with the decimals that suit them all."""
    size = levels["mean"].abs().max() or 1
    decimals = 0 if size >= 100 else 1 if size >= 10 else 2 if size >= 0.1 else 4
    if levels["p"].count() and (span := np.ptp(levels["mean"].to_numpy())) > 0:
        # A change that a test finds must show.
        decimals = int(np.clip(np.ceil(-np.log10(span)), decimals, decimals + 2))
    return f"{levels['mean'].iloc[place]:z,.{decimals}f}"


def _at(trend: Trend, levels: pd.DataFrame, place: int) -> str:
    if trend.course.continuous and place in (0, -1):
        return f"{_mean(levels, place)} in the {'last' if place else 'first'} range"
    return f"{_mean(levels, place)} at {_level(trend, levels.index[place])}"


def _name(method: ScoreMethod) -> str:
    named = {"position": "the position", TAN_SHARE: f"the {method.label}", "own_lists": "the score of your own lists"}
    return named.get(method.name, method.spoken)


def _toward(trend: Trend, method: ScoreMethod, change: float) -> str:
    """Say which way the cells go, unless the score is of something else, or a spot's, which is no state."""
    if method.programme or (trend.cells is not None and trend.cells.kind == "spots"):
        return ""
    return "toward mesenchymal" if change * method.direction > 0 else "toward epithelial"


def _chance(trend: Trend, group: str, spread: float) -> float:
    """Give the difference between levels that the draw of their cells alone passes once in a hundred times."""
    cells = trend.units.design.iloc[trend.series[group]].groupby("level", observed=True)["n"].sum()
    return (
        ndtri(1 - _WITHOUT_TREND / 2 / (len(cells) - 1))
        * spread
        * np.sqrt(1 / cells.iloc[0] + 1 / cells.iloc[1:].min())
    )


def _same(trend: Trend, levels: pd.DataFrame) -> bool:
    """Tell whether means that have no test lie too close to be given a direction."""
    if levels["p"].count():
        return False
    (score, group), least = levels[["score", "group"]].iloc[0], 0.0
    if score in trend.units.spread:
        least = max(_chance(trend, group, trend.units.spread[score]), _OF_SPREAD * trend.units.spread[score])
    elif score in trend.main and np.isfinite(span := np.ptp(trend.main[score].limits)):
        least = _OF_RANGE * span
    moved = (levels["mean"] - levels["mean"].iloc[0]).abs()
    return moved.max() <= least or _mean(levels, int(moved.argmax())) == _mean(levels, 0)


def _path(trend: Trend, levels: pd.DataFrame) -> tuple[str, bool]:
    """Describe the means from first to last, and tell whether they turn back by half of their way or more."""
    moved = levels["mean"].to_numpy() - levels["mean"].iloc[0]
    furthest = int(np.abs(moved).argmax())
    if not moved.any():
        return f"stays at {_mean(levels, 0)}", False
    if _same(trend, levels):
        return f"stays about the same ({_at(trend, levels, 0)} and {_at(trend, levels, -1)})", False
    verb = "rises" if moved[furthest] > 0 else "falls"
    if moved[-1] / moved[furthest] > 0.5:
        return f"{verb} from {_at(trend, levels, 0)} to {_at(trend, levels, -1)}", False
    return (
        f"{verb} from {_at(trend, levels, 0)} to {_at(trend, levels, furthest)}, then is {_at(trend, levels, -1)}",
        True,
    )


def _ends(trend: Trend, levels: pd.DataFrame) -> str:
    return f"is {_at(trend, levels, 0)} and {_at(trend, levels, -1)}"


def _with_depth(trend: Trend, lead: ScoreMethod) -> Finding:
    told = [
        f"in {shorten(group, 24)} " * (len(trend.series) > 1) + f"it {_ends(trend, _treated(trend, lead.name, group))}"
        for group in _groups(trend, lead)
    ]
    said = trend.depth.answer(_name(lead), phrases(told, _MOST_TOLD))
    return Finding(said, "", f"Does EMT change along '{trend.along}'?", "trend")


def _change(trend: Trend, lead: ScoreMethod, group: str) -> Finding:
    levels, tests, name = _treated(trend, lead.name, group), trend.tests_of(lead.name, group), _name(lead)
    (slope, p), p_any = tests.loc[TREND, ["estimate", "p"]], tests.loc[ANY_DIFFERENCE, "p"]
    (path, turns), n = _path(trend, levels), count(_samples(trend, group), "sample")
    clear = levels.index[levels["p_holm"] < SIGNIFICANT]
    at = "in the range" if trend.course.continuous else "at"
    onset = f", and first differs clearly {at} {_level(trend, clear[0])}" if len(clear) and len(levels) > 2 else ""
    if np.isnan(p):
        why = "its replicates do not vary" if trend.table["p"].count() else "there are no replicates to test that"
        why = "the design allows no test" if any(note.code in UNTESTABLE for note in trend.notes) else why
        way = "" if turns or _same(trend, levels) else _toward(trend, lead, levels["difference"].iloc[-1])
        said = f"{capital(name)} {path}{f', {way}' * bool(way)}, {'and' if _same(trend, levels) else 'but'} {why}"
    elif turns and (p_any < _WITHOUT_TREND or (p < SIGNIFICANT and p_any < SIGNIFICANT)):
        said = f"Yes, but not steadily: {name} {path} (any difference, {p_value(p_any)}; {n})"
    elif p < SIGNIFICANT or p_any < _WITHOUT_TREND:
        test = f"trend, {p_value(p)}" if p < SIGNIFICANT else f"any difference, {p_value(p_any)}"
        way = _toward(trend, lead, slope if p < SIGNIFICANT else levels["difference"].iloc[-1])
        said = f"Yes{f', {way}' * bool(way)}: {name} {path} ({test}; {n}){onset}"
    else:
        said = f"Not clearly: {name} {_ends(trend, levels)} (trend, {p_value(p)}; {n})"
    last = levels.iloc[-1]
    details = [_others(trend, lead, group), trend.depth.remark(trend.main)]
    if np.isfinite(last["p"]):
        change = interval(last["difference"], last["difference_lower"], last["difference_upper"])
        details.insert(0, f"The change from first to last, with its 95% interval, is {change}.")
    headline = f"{said}{_dissent(trend, lead, group)}."
    return Finding(headline, " ".join(filter(None, details)), f"Does EMT change along '{trend.along}'?", "trend")


def _samples(trend: Trend, group: str) -> int:
    design = trend.units.design.iloc[trend.series[group]]
    return design["sample"].nunique() if trend.course.continuous and trend.cells is not None else len(design)


def _clear_way(trend: Trend, method: ScoreMethod, group: str, below: float) -> str:
    tests = trend.tests_of(method.name, group)
    clear = TREND in tests.index and tests.loc[TREND, "p"] < below
    return _toward(trend, method, tests.loc[TREND, "estimate"]) if clear else ""


def _dissent(trend: Trend, lead: ScoreMethod, group: str) -> str:
    """Tell of scores that move where the lead does not, as mu cannot at the end of its range; and of stroma."""
    steady = [method for name, method in trend.main.items() if name not in trend.depth.scores]
    ways = {_name(method): _clear_way(trend, method, group, _WITHOUT_TREND) for method in steady}
    told = [
        f"{all_of(names)} move{'s' * (len(names) == 1)} {way}"
        for way in sorted(set(ways.values()) - {"", _clear_way(trend, lead, group, SIGNIFICANT)})
        if (names := [name for name, own in ways.items() if own == way])
    ]
    if trend.stroma and trend.tests_of(trend.stroma, group)["p"].get(TREND, 1) < SIGNIFICANT:
        told.append("the share of stroma changes")
    return f"; however, {all_of(told)}" if told else ""


def _others(trend: Trend, lead: ScoreMethod, group: str) -> str:
    told, others = [], [(name, _name(method)) for name, method in trend.main.items() if name != lead.name]
    for name, label in [*others, (trend.stroma, trend.stroma)]:
        if name and len(levels := _treated(trend, name, group)):
            p = trend.tests_of(name, group).loc[TREND, "p"]
            ends = f"{_mean(levels, 0)} to {_mean(levels, -1)}"
            told.append(f"{label} from {ends}{f' (trend, {p_value(p)})' * bool(np.isfinite(p))}")
    return f"The other scores go: {'; '.join(told)}." if told else ""


def _by_group(trend: Trend, lead: ScoreMethod, groups: list[str]) -> Finding:
    told = []
    for group in groups:
        levels, tests = _treated(trend, lead.name, group), trend.tests_of(lead.name, group)
        p, p_any = tests.loc[[TREND, ANY_DIFFERENCE], "p"]
        if np.isnan(p):
            said = f"{_path(trend, levels)[0]} (not tested)"
        elif p < SIGNIFICANT or p_any < _WITHOUT_TREND:
            test = f"trend, {p_value(p)}" if p < SIGNIFICANT else f"any difference, {p_value(p_any)}"
            said = f"{_path(trend, levels)[0]} ({test})"
        else:
            said = f"shows no clear trend ({p_value(p)})"
        told.append(f"in {shorten(group, 24)} {said}")
    rest = f"; the report has {count(len(told) - _MOST_TOLD, 'more group')}" * (len(told) > _MOST_TOLD)
    headline = f"{capital(_name(lead))} {'; '.join(told[:_MOST_TOLD])}{rest}."
    details = [f"{lead.axis_label}.", *(f"{capital(said)}." for said in told[_MOST_TOLD:])]
    return Finding(headline, " ".join(details), f"Does EMT change along '{trend.along}'?", "trend")


def _between(trend: Trend, lead: ScoreMethod) -> Finding:
    """Compare each group's course with that of the reference: by its trend, and else by the gap at any level."""
    question = f"Do the groups of '{shorten(getattr(trend.groups, 'name', ''))}' differ along '{trend.along}'?"
    others, reference = [group for group in trend.series if group != trend.reference], shorten(trend.reference, 24)
    clear, unclear, untested, stromal = [], [], [], False
    for group in others:
        tests, name = trend.tests_of(lead.name, group), shorten(group, 24)
        p, p_gap = tests["p"].reindex([BETWEEN_GROUPS, GAP])
        if p * len(others) < SIGNIFICANT:
            clear.append(f"{_other_course(trend, lead, group)} in {name} (difference of trends, {p_value(p)})")
        elif p_gap * len(others) < (_WITHOUT_TREND if np.isfinite(p) else SIGNIFICANT):
            level = tests.loc[GAP, "comparison"].removeprefix(f"{group} vs {trend.reference} at ")
            side = "higher" if tests.loc[GAP, "estimate"] > 0 else "lower"
            clear.append(f"is {side} in {name} at {_level(trend, level)} ({p_value(p_gap)})")
        elif np.isfinite(p) or np.isfinite(p_gap):
            test = f"difference of trends, {p_value(p)}" if np.isfinite(p) else f"at any level, {p_value(p_gap)}"
            unclear.append(f"{name} ({test})")
        else:
            untested.append(name)
        if trend.stroma:
            stromal |= trend.tests_of(trend.stroma, group)["p"].get(BETWEEN_GROUPS, 1) * len(others) < SIGNIFICANT
    if not clear and not unclear:
        return Finding("That cannot be tested without replicates at levels that the groups share.", "", question)
    told = clear + [f"does not differ clearly in {all_of(unclear)}"] * bool(unclear)
    said = f"{'Yes' if clear else 'Not clearly'}: compared with {reference}, {_name(lead)} {'; it '.join(told)}"
    said += f"; {all_of(untested)} cannot be tested" * bool(untested)
    said += "; however, the share of stroma takes different courses" * bool(stromal)
    detail = "A group differs if its trend does, or if it stands apart at any level."
    detail += f" The answer allows for {len(others)} comparisons, and the p-values do not." * (len(others) > 1)
    return Finding(f"{said}.", detail, question)


def _other_course(trend: Trend, lead: ScoreMethod, group: str) -> str:
    """Word a trend against the reference's. A group that stands still does not move the other way."""
    own, other = (trend.tests_of(lead.name, name).loc[TREND, "estimate"] for name in (group, trend.reference))
    how, way = ("further", own) if abs(own) >= abs(other) else ("less", other)
    return f"moves {how} {toward}" if (toward := _toward(trend, lead, way)) else "takes another course"


def _after_removal(trend: Trend, lead: ScoreMethod, groups: list[str]) -> list[Finding]:
    told = []
    for group in groups:
        levels, treated = trend.levels_of(lead.name, group), _treated(trend, lead.name, group)
        tests = trend.tests_of(lead.name, group)
        if REMOVAL not in tests.index:
            continue
        gone, (back, p) = treated["difference"].iloc[-1], tests.loc[REMOVAL, ["estimate", "p"]]
        said = f"{_name(lead)} goes from {_at(trend, treated, -1)} to {_at(trend, levels, -1)}"
        if back * gone < 0 and not treated["p"].iloc[-1] >= SIGNIFICANT and not _same(trend, treated):
            way = "all" if abs(back) >= abs(gone) else percent(-back / gone) + " of"
            back_to = f"{way} the way back to {_at(trend, levels, 0)}"
            said += (
                f", which is {'about the same' if _same(trend, pd.concat([treated[-1:], levels[-1:]])) else back_to}"
            )
        said += f" ({p_value(p)})" if np.isfinite(p) else " (not tested)"
        told.append(f"in {shorten(group, 24)}, {said}" if len(groups) > 1 else said)
    detail = "These levels are drawn apart and are not in the trend. They are taken to follow the last treated level."
    question = "Does it reverse once the treatment is removed?"
    return [Finding(f"{capital('; '.join(told[:_MOST_TOLD]))}.", detail, question)] if told else []


def _share_path(trend: Trend, own: pd.DataFrame, share: str, group: str) -> tuple[str, bool]:
    """Describe a state's share from first to last, with any peak or low between them; and tell if it changes."""
    values, p = own[share].to_numpy(), trend.tests_of(share, group)["p"].reindex([TREND, ANY_DIFFERENCE]).min()
    low, high, ends = values.min(), values.max(), values[[0, -1]]
    if percent(low) == percent(high):
        return f"stay at {percent(low)}", False
    chance = max(_chance(trend, group, np.sqrt(values.mean() * (1 - values.mean()))), _OF_CELLS)
    if p >= SIGNIFICANT or (np.isnan(p) and high - low <= chance):
        return f"show no clear change (between {percent(low)} and {percent(high)})", False
    least = _PEAK if np.isfinite(p) else max(_PEAK, chance)
    turns = {values.argmax(): "a peak"} if high - ends.max() >= least else {}
    turns |= {values.argmin(): "a low"} if ends.min() - low >= least else {}
    through = [f"{turns[i]} of {percent(values[i])} at {_level(trend, own['level'].iloc[i])}" for i in sorted(turns)]
    return f"go from {percent(ends[0])}{f' through {all_of(through)}' * bool(through)} to {percent(ends[1])}", True


def _states(trend: Trend, shares: pd.DataFrame) -> Finding:
    told, tested, shares = [], [], shares[~shares["level"].isin(trend.course.removed)]
    groups = sorted(shares["group"].unique(), key=lambda group: group != trend.reference)
    for group in groups:
        own, within = shares[shares["group"] == group], f"in {shorten(group, 24)}, " * (len(trend.series) > 1)
        paths = {state: _share_path(trend, own, share, group) for share, state in _STATE_NAMES.items()}
        # Several groups have room only for what changes.
        said = [f"{state} cells {path}" for state, (path, changes) in paths.items() if changes or not within]
        told.append(capital(within + ("; ".join(said) or "no state's share changes clearly")) + ".")
        for share, state in _STATE_NAMES.items():
            if np.isfinite(p := trend.tests_of(share, group)["p"].get(ANY_DIFFERENCE, np.nan)):
                tested.append(f"{within}{state} cells, {p_value(p)}")
    detail = told[_MOST_TOLD:]
    detail += [f"Any difference between the levels in the share of: {'; '.join(tested)}."] * bool(tested)
    detail.append("Each sample counts alike. Shares show no single cell's path: states may also grow or die unequally.")
    rest = [f"The report has {listing(groups[_MOST_TOLD:])} too."] * (len(groups) > _MOST_TOLD)
    headline = " ".join(told[:_MOST_TOLD] + rest)
    return Finding(headline, " ".join(detail), "Which states do the cells pass through?", "state_shares")


def _sets(trend: Trend) -> list[Finding]:
    if not trend.sets:
        return []
    tests = trend.tests[trend.tests["score"].isin(trend.sets) & (trend.tests["test"] == ANY_DIFFERENCE)]
    best = tests.sort_values("p", kind="stable").drop_duplicates("score").set_index("score")
    clear = best.index[best["q"] < SIGNIFICANT].tolist()

    def told(names: list[str]) -> str:
        paths = [_path(trend, _treated(trend, name, best.loc[name, "group"])) for name in names[:_MOST_TOLD]]
        moves = [
            path.split()[0].replace("stays", "stays about the same") + " and returns" * turns for path, turns in paths
        ]
        return phrases(f"{shorten(name, 45)} {move}" for name, move in zip(names, moves, strict=False))

    if not tests["p"].count():
        said, detail = f"That cannot be tested. Of the largest changes, {told(ranked_sets(trend))}.", ""
    else:
        said = (
            f"Of {count(len(best), 'set')}, {len(clear) or 'none'} change{'s' * (len(clear) < 2)} at q < {SIGNIFICANT}"
        )
        said += f": {told(clear)}{', …' * (len(clear) > _MOST_TOLD)}." if clear else "."
        detail = "The test is of any difference between the levels, and q allows for the number of sets."
    return [Finding(said.replace("….", "…"), detail, f"Which gene sets change along '{trend.along}'?", "trend_sets")]
