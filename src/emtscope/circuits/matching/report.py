"""What the match with real samples reports."""

import pandas as pd

from emtscope.circuits.matching.match import CONTROL_MODELS, ENOUGH_STATES, NONE, Match
from emtscope.circuits.matching.samples import CLUSTERS
from emtscope.circuits.matching.similarity import LEVEL, PERMUTATIONS
from emtscope.circuits.phenotypes import OTHER
from emtscope.circuits.published.catalogue import KOHAR_2018
from emtscope.core.citations import Cited
from emtscope.core.wording import capital, count, listing, shorten
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel

_FEW, _MOST = 0.25, 0.5
_CLEAR_LEAD = 0.15
"""Several standard errors of a share of ``ENOUGH_STATES``, so that a plain yes is not a seed's luck."""
_FEWEST_OF_PHENOTYPE = 20


def report(match: Match) -> Report:
    """Give the share of states that resemble real samples, never without that of the shuffled networks."""
    tables = {
        "match": match.table,
        "match_states": match.states,
        "match_samples": match.samples.reset_index(allow_duplicates=True),
        "match_genes": match.genes,
        "match_shuffles": match.controls.reset_index(),
    }
    return Report(tables, [_overall(match), *_by_phenotype(match)], lambda: [_section(match)], [_methods(match)])


def _overall(match: Match) -> Finding:
    question, row = "Do the simulated states resemble the real samples?", match.table.iloc[-2]
    used = match.genes["node"][match.genes["used"]]
    detail = (
        f"Compared on {len(used)} of the {len(match.genes)} nodes: {listing(used, 30)}. Resemblance shows that these "
        "genes rise and fall together as in the network, not that its links cause that; in bulk tumours, the share of "
        "stroma alone moves mesenchymal genes together."
    )
    if match.controls.empty:
        return Finding("That cannot be judged: no shuffled network settles, so there is no control.", detail, question)
    controls, as_high = len(match.controls), (match.controls >= row["share"]).sum()
    floor = "" if as_high else f", the lowest that {controls} can give"
    return Finding(
        f"{_verdict(match)}: {row['share']:.0%} of the states resemble a group of the samples and "
        f"{1 - row['share']:.0%} none. In {count(controls, 'network')} with shuffled signs, "
        f"{row['shuffled_lowest']:.0%} to {row['shuffled_highest']:.0%} resemble one.",
        f"{as_high or 'None'} of the shuffled networks matched as often (p = {row['p']:.2g}{floor}). {detail}",
        question,
        "match",
    )


def _verdict(match: Match) -> str:
    """Go by how many states match. One state more can take p across 0.05, so p alone decides no yes or no."""
    row = match.table.iloc[-2]
    if len(match.states) < ENOUGH_STATES:
        return "There are too few states to judge"
    if row["share"] < _FEW:
        return "Mostly not"
    if row["p"] >= SIGNIFICANT:
        return "Not clearly better than by chance"
    if row["share"] < row["shuffled_highest"] + _CLEAR_LEAD:
        return "Only a little better than by chance"
    return "Yes" if row["share"] > _MOST else "In part"


def _by_phenotype(match: Match) -> list[Finding]:
    if "phenotype" not in match.states:
        return []
    named = match.states.query(f"phenotype != {OTHER!r}").groupby("phenotype")["group"]
    told = "; ".join(_resemblance(shorten(name), groups) for name, groups in named)
    detail = "These shares have no shuffled control of their own. match_samples.tsv lists the members of each group."
    return [Finding(f"{capital(told)}.", detail, "Which samples does each phenotype resemble?")] if told else []


def _resemblance(phenotype: str, groups: pd.Series) -> str:
    """A phenotype resembles a group only if most of its states do."""
    if len(groups) < _FEWEST_OF_PHENOTYPE:
        return f"too few states are {phenotype} to tell"
    shares = groups.value_counts(normalize=True).drop(NONE, errors="ignore")
    if shares.empty:
        return f"no {phenotype} state resembles a group"
    group, share = shorten(shares.index[0], 30), shares.iloc[0]
    if share > _MOST:
        return f"most {phenotype} states resemble {group} ({share:.0%})"
    return f"no group takes most {phenotype} states (at best {share:.0%}, {group})"


def _methods(match: Match) -> str:
    groups = f"cut into {CLUSTERS} clusters (Ward's method on Spearman's r)" if match.clustered else "taken in groups"
    return Cited(
        f"As in sRACIPE ({KOHAR_2018}), {count(len(match.states), 'state')} were compared with "
        f"{count(len(match.samples), 'sample')}, z-scored by gene and {groups}. A state's score for a group was its "
        f"highest Spearman's r with a member, and it joined the group with the lowest p against {PERMUTATIONS:,} "
        f"random rankings if that was at most {LEVEL}. This p is not corrected for the number of groups, so the same "
        f"was done for {count(len(match.controls), 'network')} with shuffled signs, of {CONTROL_MODELS} models each.",
        KOHAR_2018,
    )


def _section(match: Match) -> Section:
    from emtscope.circuits.matching.figures import match_shares, matched_samples

    caption = "The share of states that resemble each group of samples, and its range over the shuffled networks."
    pictures = [
        Picture("match", caption, [panel(match_shares, match)], (4, 0.2 + 0.3 * (len(match.table) - 1))),
        Picture(
            "match_samples",
            "The real samples on the network's genes, by group.",
            [panel(matched_samples, match)],
            (5.6, min(6.5, 0.4 + 0.135 * match.samples.shape[1])),
        ),
    ]
    tables = [Table("By group.", match.table, "match.tsv"), Table("The genes.", match.genes, "match_genes.tsv")]
    return Section("Match with real samples", (), pictures, tables)
