"""What the scores, states and gene sets do along a course, in sentences."""

import numpy as np
import pandas as pd

from emtscope.cells.findings import percent
from emtscope.cells.states import TAN_SHARE
from emtscope.core.wording import all_of, capital, count, interval, p_value, phrases, shorten
from emtscope.report.parts import SIGNIFICANT, Finding
from emtscope.scores.method import ScoreMethod
from emtscope.study.along.section import UNTESTABLE, Trend
from emtscope.study.along.trends import ANY_DIFFERENCE, BETWEEN_GROUPS, REMOVAL, TREND

# A second chance to find a change, after the trend, must add few false ones.
_WITHOUT_TREND = 0.01
_MOST_TOLD = 3
_NOTABLE_TURN = 0.1


def findings(trend: Trend) -> list[Finding]:
    """Answer for the lead score, its return after removal, the states of cells, and the gene sets."""
    found = []
    if trend.main:
        lead = next(iter(trend.main.values()))
        groups = [group for group in trend.series if len(trend.levels_of(lead.name, group))]
        found.append(_change(trend, lead, groups[0]) if len(groups) == 1 else _by_group(trend, lead, groups))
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


def _path(trend: Trend, levels: pd.DataFrame) -> tuple[str, bool]:
    """Describe the means from first to last, and tell whether they turn back by half of their way or more."""
    moved = levels["mean"].to_numpy() - levels["mean"].iloc[0]
    furthest = int(np.abs(moved).argmax())
    if not moved.any():
        return f"stays at {_mean(levels, 0)}", False
    verb = "rises" if moved[furthest] > 0 else "falls"
    if moved[-1] / moved[furthest] > 0.5:
        return f"{verb} from {_at(trend, levels, 0)} to {_at(trend, levels, -1)}", False
    return (
        f"{verb} from {_at(trend, levels, 0)} to {_at(trend, levels, furthest)}, then is {_at(trend, levels, -1)}",
        True,
    )


def _ends(trend: Trend, levels: pd.DataFrame) -> str:
    return f"is {_at(trend, levels, 0)} and {_at(trend, levels, -1)}"


def _change(trend: Trend, lead: ScoreMethod, group: str) -> Finding:
    levels, tests, name = _treated(trend, lead.name, group), trend.tests_of(lead.name, group), _name(lead)
    (slope, p), p_any = tests.loc[TREND, ["estimate", "p"]], tests.loc[ANY_DIFFERENCE, "p"]
    (path, turns), n = _path(trend, levels), count(_samples(trend, group), "sample")
    clear = levels.index[levels["p_holm"] < SIGNIFICANT]
    onset = f", and first differs clearly at {_level(trend, clear[0])}" if len(clear) and len(levels) > 2 else ""
    if np.isnan(p):
        why = "its replicates do not vary" if trend.table["p"].count() else "there are no replicates to test that"
        why = "the design allows no test" if any(note.code in UNTESTABLE for note in trend.notes) else why
        way = "" if turns or not np.ptp(levels["mean"]) else _toward(trend, lead, levels["difference"].iloc[-1])
        said = f"{capital(name)} {path}{f', {way}' * bool(way)}, but {why}"
    elif turns and (p_any < _WITHOUT_TREND or (p < SIGNIFICANT and p_any < SIGNIFICANT)):
        said = f"Yes, but not steadily: {name} {path} (any difference, {p_value(p_any)}; {n})"
    elif p < SIGNIFICANT or p_any < _WITHOUT_TREND:
        test = f"trend, {p_value(p)}" if p < SIGNIFICANT else f"any difference, {p_value(p_any)}"
        way = _toward(trend, lead, slope if p < SIGNIFICANT else levels["difference"].iloc[-1])
        said = f"Yes{f', {way}' * bool(way)}: {name} {path} ({test}; {n}){onset}"
    else:
        said = f"Not clearly: {name} {_ends(trend, levels)} (trend, {p_value(p)}; {n})"
    last = levels.iloc[-1]
    details = [_others(trend, group)]
    if np.isfinite(last["p"]):
        change = interval(last["difference"], last["difference_lower"], last["difference_upper"])
        details.insert(0, f"The change from first to last, with its 95% interval, is {change}.")
    if trend.course.continuous and trend.cells is not None:
        details.append("A pseudotime is inferred from the same genes, so this describes it, and does not confirm it.")
    headline = f"{said}{_dissent(trend, lead, group)}."
    return Finding(headline, " ".join(filter(None, details)), f"Does EMT change along '{trend.along}'?", "trend")


def _samples(trend: Trend, group: str) -> int:
    design = trend.units.design.iloc[trend.series[group]]
    return design["sample"].nunique() if trend.course.continuous and trend.cells is not None else len(design)


def _clear_way(trend: Trend, method: ScoreMethod, group: str) -> str:
    tests = trend.tests_of(method.name, group)
    clear = TREND in tests.index and tests.loc[TREND, "p"] < SIGNIFICANT
    return _toward(trend, method, tests.loc[TREND, "estimate"]) if clear else ""


def _dissent(trend: Trend, lead: ScoreMethod, group: str) -> str:
    """Tell of scores that move where the lead does not, as mu cannot at the end of its range; and of stroma."""
    ways = {_name(method): _clear_way(trend, method, group) for method in trend.main.values()}
    told = [
        f"{all_of(names)} move{'s' * (len(names) == 1)} {way}"
        for way in sorted(set(ways.values()) - {"", ways[_name(lead)]})
        if (names := [name for name, own in ways.items() if own == way])
    ]
    if trend.stroma and trend.tests_of(trend.stroma, group)["p"].get(TREND, 1) < SIGNIFICANT:
        told.append("the share of stroma changes")
    return f"; however, {all_of(told)}" if told else ""


def _others(trend: Trend, group: str) -> str:
    told = []
    for name, label in [*((name, _name(m)) for name, m in list(trend.main.items())[1:]), (trend.stroma, trend.stroma)]:
        if name and len(levels := _treated(trend, name, group)):
            p = trend.tests_of(name, group).loc[TREND, "p"]
            ends = f"{_mean(levels, 0)} to {_mean(levels, -1)}"
            told.append(f"{label} from {ends}{f' (trend, {p_value(p)})' * bool(np.isfinite(p))}")
    return f"The other scores go: {'; '.join(told)}." if told else ""


def _by_group(trend: Trend, lead: ScoreMethod, groups: list[str]) -> Finding:
    told, apart = [], []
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
        if np.isfinite(tests["p"].get(BETWEEN_GROUPS, np.nan)):
            apart.append(f"{shorten(tests['comparison'][BETWEEN_GROUPS])}, {p_value(tests['p'][BETWEEN_GROUPS])}")
    between = f"The difference of trends: {'; '.join(apart)}." * bool(apart)
    headline = f"{capital(_name(lead))} {'; '.join(told[:_MOST_TOLD])}{'; …' if told[_MOST_TOLD:] else '.'}"
    details = [f"{lead.axis_label}.", *(f"{capital(said)}." for said in told[_MOST_TOLD:])]
    headline, details = (f"{headline} {between}", details) if len(apart) == 1 else (headline, [*details, between])
    return Finding(headline, " ".join(details).strip(), f"Does EMT change along '{trend.along}'?", "trend")


def _after_removal(trend: Trend, lead: ScoreMethod, groups: list[str]) -> list[Finding]:
    told = []
    for group in groups:
        levels, treated = trend.levels_of(lead.name, group), _treated(trend, lead.name, group)
        tests = trend.tests_of(lead.name, group)
        if REMOVAL not in tests.index:
            continue
        gone, (back, p) = treated["difference"].iloc[-1], tests.loc[REMOVAL, ["estimate", "p"]]
        said = f"{_name(lead)} goes from {_at(trend, treated, -1)} to {_at(trend, levels, -1)}"
        said += f" ({p_value(p)})" if np.isfinite(p) else " (not tested)"
        if back * gone < 0 and not treated["p"].iloc[-1] >= SIGNIFICANT:
            way = "all" if abs(back) >= abs(gone) else percent(-back / gone) + " of"
            said += f", which is {way} the way back to {_at(trend, levels, 0)}"
        told.append(f"in {shorten(group, 24)}, {said}" if len(groups) > 1 else said)
    detail = "These levels are drawn apart and are not in the trend. They are taken to follow the last treated level."
    question = "Does it reverse once the treatment is removed?"
    return [Finding(f"{capital('; '.join(told[:_MOST_TOLD]))}.", detail, question)] if told else []


def _states(trend: Trend, shares: pd.DataFrame) -> Finding:
    told, tested = [], []
    for group, own in shares[~shares["level"].isin(trend.course.removed)].groupby("group", sort=False):
        peak, (e, m) = own.loc[own["f_hybrid"].idxmax()], (_share_path(trend, own, share) for share in ("f_e", "f_m"))
        most = f"are most common at {_level(trend, peak['level'])} ({percent(peak['f_hybrid'])})"
        most = "stay under 5%" if peak["f_hybrid"] < 0.05 else most
        within = f"in {shorten(group, 24)}, " * (len(trend.series) > 1)
        told.append(f"{within}E cells go {e} and M cells {m}; hybrid cells {most}")
        for share, state in (("f_e", "E"), ("f_hybrid", "hybrid"), ("f_m", "M")):
            if np.isfinite(p := trend.tests_of(share, str(group))["p"].get(ANY_DIFFERENCE, np.nan)):
                tested.append(f"{within}{state} cells, {p_value(p)}")
    detail = [f"{capital(said)}." for said in told[2:]]
    detail += [f"Any difference between the levels in the share of: {'; '.join(tested)}."] * bool(tested)
    detail.append("Each sample counts alike. Shares show no single cell's path: states may also grow or die unequally.")
    headline = " ".join(f"{capital(said)}." for said in told[:2])
    return Finding(headline, " ".join(detail), "Which states do the cells pass through?", "state_shares")


def _share_path(trend: Trend, levels: pd.DataFrame, share: str) -> str:
    """Give a share's first and last values, and between them any that lies well beyond both."""
    first, last = (values := levels[share].to_numpy())[[0, -1]]
    beyond = np.nan_to_num(np.maximum(values - max(first, last), min(first, last) - values))
    turn = int(beyond.argmax())
    by_way_of = f" through {percent(values[turn])} at {_level(trend, levels['level'].iloc[turn])}"
    return f"from {percent(first)}{by_way_of * bool(beyond[turn] >= _NOTABLE_TURN)} to {percent(last)}"


def _sets(trend: Trend) -> list[Finding]:
    if not trend.sets:
        return []
    tests = trend.tests[trend.tests["score"].isin(trend.sets) & (trend.tests["test"] == ANY_DIFFERENCE)]
    best = tests.sort_values("p", kind="stable").drop_duplicates("score").set_index("score")
    clear = best.index[best["q"] < SIGNIFICANT].tolist()

    def told(names: list[str]) -> str:
        paths = [_path(trend, _treated(trend, name, best.loc[name, "group"])) for name in names[:_MOST_TOLD]]
        moves = [path.split()[0] + " and returns" * turns for path, turns in paths]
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
