"""EMT states of single cells: axes that ignore depth, calls, doublets, and the verdict on each sample."""
