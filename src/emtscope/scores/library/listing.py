"""The scores that can be asked for, as a table."""

import pandas as pd

from emtscope.core.public import public
from emtscope.genes.published import PUBLISHED
from emtscope.scores.catalogue import known_scores


@public
def list_scores() -> pd.DataFrame:
    """List the EMT scores that ``score`` and ``run_study`` know by name.

    Returns
    -------
    DataFrame
        A row a score: its ``label``, the state in which it is ``high``, the sizes of its lists of ``genes``, its
        ``citation`` and full ``reference``, and a ``note`` where a list may differ from its paper's.

    Examples
    --------
    >>> citations = emtscope.list_scores()["citation"]
    """
    published, rows = {entry.name: entry for entry in PUBLISHED}, []
    for name, method in known_scores().items():
        entry = published.get(name)
        sizes = " + ".join(f"{len(genes)} {side}" for side, genes in entry.lists.items()) if entry else ""
        rows.append({
            "score": name,
            "label": method.label,
            "high": method.high,
            "genes": sizes or str(len({gene for genes in method.gene_lists.values() for gene in genes})),
            "citation": "; ".join(map(str, method.citations)) or "emtscope",
            "reference": " ".join(work.reference for work in method.citations),
            "note": entry.note if entry else "",
        })  # fmt: skip
    return pd.DataFrame(rows).set_index("score")
