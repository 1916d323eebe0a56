"""The methods paragraph of a report, and the works that it cites."""

# A work is listed in a report whose methods hold its key.
REFERENCES = {
    "George et al. 2017": "George JT, Jolly MK, Xu S, Somarelli JA, Levine H. Survival outcomes in cancer patients "
    "predicted by a partial EMT gene expression scoring metric. Cancer Res 2017;77:6415.",
    "Byers et al. 2013": "Byers LA, et al. Clin Cancer Res 2013;19:279.",
    "Guo et al. 2019": "Guo CC, et al. Dysregulation of EMT drives the progression to clinically aggressive "
    "sarcomatoid bladder cancer. Cell Rep 2019. doi:10.1016/j.celrep.2019.04.048.",
    "Tan et al. 2014": "Tan TZ, et al. EMBO Mol Med 2014;6:1279.",
    "Dunnett 1955": "Dunnett CW. J Am Stat Assoc 1955;50:1096.",
    "Kaplan and Meier 1958": "Kaplan EL, Meier P. J Am Stat Assoc 1958;53:457.",
    "Cox 1972": "Cox DR. J R Stat Soc B 1972;34:187.",
    "Grambsch and Therneau 1994": "Grambsch PM, Therneau TM. Biometrika 1994;81:515.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL. Biometrics 1988;44:837.",
    "Uno et al. 2007": "Uno H, Cai T, Tian L, Wei LJ. J Am Stat Assoc 2007;102:527.",
    "Blanche et al. 2013": "Blanche P, Dartigues JF, Jacqmin-Gadda H. Stat Med 2013;32:5381.",
}
