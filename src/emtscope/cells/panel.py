"""The genes of the axes of single cells. docs/cells.md says how they were chosen."""

from emtscope.genes.signatures import Gene


def _genes(text: str) -> tuple[Gene, ...]:
    return tuple(Gene(symbol, symbol) for symbol in text.split())


EPITHELIAL = _genes("""
    S100A14 SPINT2 CLDN7 EPCAM JUP SPINT1 CLDN4 FXYD3 MAL2 S100P CDH1 LSR PRSS8 LAD1 RAB25 DSP ELF3 ESRP1 KRT15
    SCNN1A IRF6 MPZL2 TSPAN1 CDH3 ERBB3 PPL GALNT3 EHF ESRP2 AGR2
""")
MESENCHYMAL = _genes("""
    VIM COL1A2 SERPINE1 SPARC EMP3 COL3A1 AXL FSTL1 COL6A3 COL1A1 DCN COL6A2 COL6A1 SRGN PTX3 LOXL2 SERPINE2 MMP2
    TFPI2 MMP1 LOX CXCL12 ITGA5 MAP1B CDH11 COL5A1 CDH2 POSTN PCOLCE BGN
""")
# These two lists are a model-labelled choice of common markers.
LEUKOCYTE = _genes("""
    PTPRC CORO1A LAPTM5 GMFG HCLS1 CD52 CD53 CD48 CD37 IL2RG TYROBP FCER1G CD3D CD79A
""")
ENDOTHELIAL = _genes("CDH5 CLDN5 PECAM1 PLVAP RAMP2 VWF")

AXES = {"E axis": EPITHELIAL, "M axis": MESENCHYMAL, "leukocyte axis": LEUKOCYTE}
