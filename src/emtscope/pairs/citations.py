"""The paper whose method this package follows."""

from emtscope.core.citations import Citation

WANG_2020 = Citation(
    "Wang et al. 2020",
    "Wang K, et al. Identification of EMT-related high-risk stage II colorectal cancer and characterisation of "
    "metastasis-related genes. Br J Cancer 2020. doi:10.1038/s41416-020-0902-y.",
)
