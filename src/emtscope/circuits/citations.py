"""The papers behind network simulation and mixtures."""

from emtscope.core.citations import Citation

HUANG_2017 = Citation(
    "Huang et al. 2017", "Huang B, Lu M, Jia D, Ben-Jacob E, Levine H, Onuchic JN. PLoS Comput Biol 2017;13:e1005456."
)
JIA_2019 = Citation(
    "Jia et al. 2019",
    "Jia D, George JT, Tripathi SC, et al. Testing the gene expression classification of the EMT spectrum. Phys Biol "
    "2019;16:025002.",
)
HARI_2022 = Citation(
    "Hari et al. 2022", "Hari K, Ullanat V, Balasubramanian A, Gopalan A, Jolly MK. eLife 2022;11:e76535."
)
LU_2013 = Citation(
    "Lu et al. 2013",
    "Lu M, Jolly MK, Levine H, Onuchic JN, Ben-Jacob E. MicroRNA-based regulation of epithelial-hybrid-mesenchymal "
    "fate determination. Proc Natl Acad Sci USA 2013;110:18144.",
)
