"""What the match with real samples reports."""

from emtscope.circuits.matching.match import CONTROL_MODELS, NONE, Match
from emtscope.circuits.matching.samples import CLUSTERS
from emtscope.circuits.matching.similarity import LEVEL, PERMUTATIONS
from emtscope.circuits.phenotypes import OTHER
from emtscope.circuits.published.catalogue import KOHAR_2018
from emtscope.core.citations import Cited
from emtscope.core.wording import all_of, count, listing, shorten
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel

_WORTH_NAMING = 0.25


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
    verdict = "Yes" if row["p"] < SIGNIFICANT else "Not clearly better than by chance"
    return Finding(
        f"{verdict}: {row['share']:.0%} of the states resemble a group of the samples, against "
        f"{row['shuffled_lowest']:.0%} to {row['shuffled_highest']:.0%} in {count(len(match.controls), 'network')} "
        f"with shuffled signs (p = {row['p']:.2g}).",
        detail,
        question,
        "match",
    )


def _by_phenotype(match: Match) -> list[Finding]:
    if "phenotype" not in match.states:
        return []
    told, unmatched = [], []
    for name, groups in match.states.query(f"phenotype != {OTHER!r}").groupby("phenotype")["group"]:
        shares = groups.value_counts(normalize=True).drop(NONE, errors="ignore")
        if len(shares) and shares.iloc[0] >= _WORTH_NAMING:
            told.append(
                f"{shorten(name)} resembles {shorten(shares.index[0], 30)} ({shares.iloc[0]:.0%} of its states)"
            )
        else:
            unmatched.append(shorten(name))
    rest = [f"no group takes a quarter of the states of {' or '.join(unmatched)}"] if unmatched else []
    headline = "; ".join(filter(None, [all_of(told), *rest]))
    question = "Which samples does each phenotype resemble?"
    return [Finding(f"{headline}.", "match_samples.tsv lists the members of each group.", question)] if headline else []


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
