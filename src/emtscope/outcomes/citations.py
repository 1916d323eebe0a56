"""The papers of the statistical methods."""

from emtscope.core.citations import Citation

DUNNETT_1955 = Citation("Dunnett 1955", "Dunnett CW. J Am Stat Assoc 1955;50:1096.")
KAPLAN_MEIER_1958 = Citation("Kaplan and Meier 1958", "Kaplan EL, Meier P. J Am Stat Assoc 1958;53:457.")
COX_1972 = Citation("Cox 1972", "Cox DR. J R Stat Soc B 1972;34:187.")
GRAMBSCH_THERNEAU_1994 = Citation("Grambsch and Therneau 1994", "Grambsch PM, Therneau TM. Biometrika 1994;81:515.")
DELONG_1988 = Citation("DeLong et al. 1988", "DeLong ER, DeLong DM, Clarke-Pearson DL. Biometrics 1988;44:837.")
UNO_2007 = Citation("Uno et al. 2007", "Uno H, Cai T, Tian L, Wei LJ. J Am Stat Assoc 2007;102:527.")
BLANCHE_2013 = Citation("Blanche et al. 2013", "Blanche P, Dartigues JF, Jacqmin-Gadda H. Stat Med 2013;32:5381.")
SCHEMPER_SMITH_1996 = Citation("Schemper and Smith 1996", "Schemper M, Smith TL. Control Clin Trials 1996;17:343.")
