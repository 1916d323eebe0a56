"""The papers of the published EMT scores."""

from emtscope.core.citations import Citation

GEORGE_2017 = Citation(
    "George et al. 2017",
    "George JT, Jolly MK, Xu S, Somarelli JA, Levine H. Survival outcomes in cancer patients predicted by a partial "
    "EMT gene expression scoring metric. Cancer Res 2017;77:6415.",
)
GUO_2019 = Citation(
    "Guo et al. 2019",
    "Guo CC, et al. Dysregulation of EMT drives the progression to clinically aggressive sarcomatoid bladder cancer. "
    "Cell Rep 2019. doi:10.1016/j.celrep.2019.04.048.",
)
