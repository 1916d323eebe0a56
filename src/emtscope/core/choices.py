"""The values that options take. Imports nothing heavy, so that the command's help can list them."""

from typing import Literal

StatedUnits = Literal["counts", "umi", "cpm", "tpm", "fpkm", "array"]
Units = StatedUnits | Literal["unknown"]
Scale = Literal["linear", "log2", "log10", "ln"]
StatedScale = Literal[Scale, "ct"]
Species = Literal["human", "mouse"]
Orientation = Literal["genes-in-rows", "samples-in-rows"]
Calibration = Literal["rank", "offset", "none"]
TargetUnits = Literal["cpm", "tpm", "fpkm"]
SampleType = Literal["tumour", "cell-line"]
Repeats = Literal["stop", "first"]
Ties = Literal["efron", "breslow"]
Interval = Literal["log", "log-log"]
TimeTransform = Literal["km", "rank"]
