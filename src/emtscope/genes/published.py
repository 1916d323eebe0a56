"""The library of published EMT gene lists: what each measures, and where it was published."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from emtscope.core.citations import Citation
from emtscope.genes import published_genes as lists
from emtscope.genes import signatures
from emtscope.genes.signatures import Gene

Side = Literal["E", "M", "partial", "other"]
"""Where a list's genes are high: in epithelial cells, in mesenchymal ones, in partial EMT, or in another programme."""

BYERS_2013 = Citation("Byers et al. 2013", "Byers LA, et al. Clin Cancer Res 2013;19:279.")
TAN_2014 = Citation("Tan et al. 2014", "Tan TZ, et al. EMBO Mol Med 2014;6:1279.")
LIBERZON_2015 = Citation("Liberzon et al. 2015", "Liberzon A, et al. Cell Syst 2015;1:417.")
_TAUBE_2010 = Citation("Taube et al. 2010", "Taube JH, et al. Proc Natl Acad Sci USA 2010;107:15449.")
_GROEGER_2012 = Citation("Gröger et al. 2012", "Gröger CJ, et al. PLoS One 2012;7:e51136.")
_MAK_2016 = Citation("Mak et al. 2016", "Mak MP, et al. Clin Cancer Res 2016;22:609.")
_FOROUTAN_2017 = Citation("Foroutan et al. 2017", "Foroutan M, et al. Mol Cancer Res 2017;15:619.")
_PURAM_2017 = Citation("Puram et al. 2017", "Puram SV, et al. Cell 2017;171:1611.")
_HOLLERN_2018 = Citation("Hollern et al. 2018", "Hollern DP, Swiatnicki MR, Andrechek ER. PLoS Genet 2018;14:e1007135.")
_COOK_2020 = Citation("Cook and Vanderhyden 2020", "Cook DP, Vanderhyden BC. Nat Commun 2020;11:2142.")
_THOMPSON_2020 = Citation("Thompson et al. 2020", "Thompson JC, et al. Lung Cancer 2020;139:1.")
_BARKLEY_2022 = Citation("Barkley et al. 2022", "Barkley D, et al. Nat Genet 2022;54:1192.")
_PANCHY_2022 = Citation("Panchy et al. 2022", "Panchy N, et al. NAR Genom Bioinform 2022;4:lqac072.")
_GAVISH_2023 = Citation("Gavish et al. 2023", "Gavish A, et al. Nature 2023;618:598.")
_YOUSSEF_2024 = Citation("Youssef et al. 2024", "Youssef KK, et al. Nat Cancer 2024;5:1660.")


class Published(NamedTuple):
    """A paper's gene lists, by side. The ``note`` says where they may differ from the paper's."""

    name: str
    label: str
    citation: Citation
    lists: Mapping[Side, Sequence[Gene]]
    note: str = ""

    @property
    def sets(self) -> dict[str, list[str]]:
        """Its lists as gene sets, each named with its side."""
        return {f"{self.name}_{side}": [gene.symbol for gene in genes] for side, genes in self.lists.items()}


_SIDE = "The direction is model-labelled."
_BYERS_E = [gene for gene in signatures.GS76 if gene.symbol not in {other.symbol for other in lists.BYERS2013_M}]

PUBLISHED = (
    Published("hallmark_emt", "Hallmark EMT", LIBERZON_2015, {"M": lists.HALLMARK_EMT}),
    Published("taube2010", "Taube 2010", _TAUBE_2010, {"E": lists.TAUBE2010_E, "M": lists.TAUBE2010_M},
              f"{_SIDE} Four names match no gene."),
    Published("groeger2012", "Gröger 2012", _GROEGER_2012, {"E": lists.GROEGER2012_E, "M": lists.GROEGER2012_M},
              f"{_SIDE} Five misspelt names were repaired."),
    Published("byers2013", "Byers 2013", BYERS_2013, {"E": _BYERS_E, "M": lists.BYERS2013_M},
              "The direction is model-labelled, from each gene's correlation with CDH1 in cell lines."),
    Published("tan2014_tumour", "Tan 2014 (tumours)", TAN_2014,
              {"E": signatures.TUMOUR_EPITHELIAL, "M": signatures.TUMOUR_MESENCHYMAL}),
    Published("tan2014_cell_line", "Tan 2014 (cell lines)", TAN_2014,
              {"E": signatures.CELL_LINE_EPITHELIAL, "M": signatures.CELL_LINE_MESENCHYMAL}),
    Published("mak2016", "Mak 2016", _MAK_2016, {"E": lists.MAK2016_E, "M": lists.MAK2016_M}),
    Published("foroutan2017", "Foroutan 2017", _FOROUTAN_2017, {"E": lists.FOROUTAN2017_E, "M": lists.FOROUTAN2017_M}),
    Published("puram2017_pemt", "Puram 2017 pEMT", _PURAM_2017, {"partial": lists.PURAM2017_PEMT},
              "It has 99 of the paper's 100 genes."),
    Published("puram2017_pemt_top15", "Puram 2017 pEMT (top 15)", _PURAM_2017, {"partial": lists.PURAM2017_PEMT_TOP15}),
    Published("hollern2018", "Hollern 2018", _HOLLERN_2018, {"E": lists.HOLLERN2018_E, "M": lists.HOLLERN2018_M}),
    Published("cook2020", "Cook 2020", _COOK_2020, {"M": lists.COOK2020}, f"{_SIDE} One name matches no gene."),
    Published("thompson2020", "Thompson 2020", _THOMPSON_2020, {"E": lists.THOMPSON2020_E, "M": lists.THOMPSON2020_M}),
    Published("barkley2022_cemt", "Barkley 2022 cEMT", _BARKLEY_2022, {"M": lists.BARKLEY2022_CEMT}),
    Published("barkley2022_pemt", "Barkley 2022 pEMT", _BARKLEY_2022, {"partial": lists.BARKLEY2022_PEMT}),
    Published("panchy2022", "Panchy 2022", _PANCHY_2022, {"E": lists.PANCHY2022_E, "M": lists.PANCHY2022_M},
              "It holds most of Tan's genes."),
    Published("gavish2023_emt1", "Gavish 2023 EMT-I", _GAVISH_2023, {"M": lists.GAVISH2023_EMT1}, _SIDE),
    Published("gavish2023_emt2", "Gavish 2023 EMT-II", _GAVISH_2023, {"partial": lists.GAVISH2023_EMT2}, _SIDE),
    Published("gavish2023_emt3", "Gavish 2023 EMT-III", _GAVISH_2023, {"partial": lists.GAVISH2023_EMT3}, _SIDE),
    Published("gavish2023_emt4", "Gavish 2023 EMT-IV", _GAVISH_2023, {"partial": lists.GAVISH2023_EMT4}, _SIDE),
    Published("gavish2023_epithelial_senescence", "Gavish 2023 senescence", _GAVISH_2023,
              {"other": lists.GAVISH2023_EPITHELIAL_SENESCENCE}, "It is not a measure of EMT."),
    Published("khalil2024", "Youssef 2024", _YOUSSEF_2024, {"E": lists.KHALIL2024_E, "M": lists.KHALIL2024_M},
              "Collections file it under Khalil. Twelve names match no gene."),
)  # fmt: skip
