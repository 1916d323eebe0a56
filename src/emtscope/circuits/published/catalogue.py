"""The built-in networks by name, with the studies to cite for them."""

from typing import NamedTuple

import pandas as pd

from emtscope.circuits.citations import HARI_2022, HUANG_2017, JIA_2019
from emtscope.circuits.network import Network
from emtscope.circuits.published.links import REGULATORS
from emtscope.core.citations import Citation, Cited

HARI_2019 = Citation(
    "Hari et al. 2019",
    "Hari K, Sabuwala B, Subramani BV, La Porta CAM, Zapperi S, Font-Clos F, Jolly MK. Identifying inhibitors of "
    "epithelial-mesenchymal plasticity using a network topology based approach. bioRxiv 2019, doi:10.1101/854307.",
)
SAHOO_2021 = Citation("Sahoo et al. 2021", "Sahoo S, Mishra A, Kaur H, et al. NAR Cancer 2021;3:zcab027.")
KOHAR_2018 = Citation("Kohar and Lu 2018", "Kohar V, Lu M. npj Syst Biol Appl 2018;4:40.")
SILVEIRA_2019 = Citation("Silveira and Mombach 2019", "Silveira DA, Mombach JCM. FEBS J 2020;287:578 (online 2019).")
FONT_CLOS_2018 = Citation(
    "Font-Clos et al. 2018",
    "Font-Clos F, Zapperi S, La Porta CAM. Topography of epithelial-mesenchymal plasticity. Proc Natl Acad Sci USA "
    "2018;115:5902.",
)


class Published(NamedTuple):
    """What a network is about, and the study that it comes from."""

    description: str
    citation: Citation


PUBLISHED = {
    "grhl4": Published("The miR-200/ZEB switch with GRHL2", HARI_2019),
    "ovol4": Published("The miR-200/ZEB switch with OVOL2", HARI_2019),
    "oct5": Published("The miR-200/ZEB switch with OCT4 and miR-145", HARI_2019),
    "tamres": Published("EMT and the oestrogen receptor in tamoxifen resistance", SAHOO_2021),
    "core6": Published("The miR-34/SNAIL and miR-200/ZEB1 core, driven by TGF-beta", HARI_2019),
    "nrf8": Published("That core with E-cadherin, KEAP1 and NRF2", HARI_2019),
    "emt16": Published("EMT in mouse skin tumours", KOHAR_2018),
    "emt18": Published("The feedback loops around ZEB1", SILVEIRA_2019),
    "emt22": Published("Transcription factors and microRNAs of EMT", HUANG_2017),
    "emt26": Published("emt22 with GRHL2, OVOL2, NP63 and CLDN7", JIA_2019),
    "emt57": Published("emt72 without its outside signals", HARI_2022),
    "emt72": Published("The signalling pathways of EMT and its reverse", FONT_CLOS_2018),
}


def published(name: str) -> Network:
    """Give a built-in network."""
    entries = (entry.partition(":") for entry in REGULATORS[name].split(";")[:-1])
    inputs = {gene.strip(): words.split() for gene, _, words in entries}
    links = [(word[1:], gene, word[0] == "+") for gene, words in inputs.items() for word in words]
    return Network.of(name, links, inputs)


def credit(network: Network) -> list[str]:
    """Cite the study of a built-in network. A user's file of the same name may hold other links."""
    if network.name not in PUBLISHED or not published(network.name).links.equals(network.links):
        return []
    work = PUBLISHED[network.name].citation
    return [Cited(f"The network {network.name} is that of {work}.", work)]


def list_networks() -> pd.DataFrame:
    """List the published networks that are built in. Their names stand wherever a network is asked for.

    Returns
    -------
    DataFrame
        Each ``network`` with its numbers of ``genes`` and ``links``, a ``description``, and the study to cite.

    Examples
    --------
    >>> networks = emtscope.list_networks()
    """
    rows = [
        (name, len((network := published(name)).genes), len(network.source), description, *citation)
        for name, (description, citation) in PUBLISHED.items()
    ]
    return pd.DataFrame(rows, columns=["network", "genes", "links", "description", "citation", "reference"])
