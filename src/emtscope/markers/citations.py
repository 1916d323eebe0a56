"""The papers of the methods for judging a marker."""

from emtscope.core.citations import Citation

BUSCH_2018 = Citation(
    "Busch et al. 2018",
    "Busch EL, et al. Diagnostic accuracy and prediction increment of markers of epithelial-mesenchymal transition to "
    "assess cancer cell detachment from primary tumors. BMC Cancer 2018;18:82.",
)
QU_1996 = Citation("Qu et al. 1996", "Qu Y, Tan M, Kutner MH. Biometrics 1996;52:797.")
PENCINA_2011 = Citation("Pencina et al. 2011", "Pencina MJ, D'Agostino RB, Steyerberg EW. Stat Med 2011;30:11.")
VICKERS_2006 = Citation("Vickers and Elkin 2006", "Vickers AJ, Elkin EB. Med Decis Making 2006;26:565.")
LAUSEN_1992 = Citation(
    "Lausen and Schumacher 1992", "Lausen B, Schumacher M. Maximally selected rank statistics. Biometrics 1992;48:73."
)
