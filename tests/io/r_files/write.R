# Writes the small R files beside it. The classes imitate the slots of Seurat's and Bioconductor's, which it does not need.
library(Matrix)
make <- function(class, ...) {
  slots <- list(...)
  setClass(class, slots = sapply(slots, function(slot) "ANY"))(...)
}
genes <- c("CDH1", "EPCAM", "KRT8", "VIM", "ZEB1")
cells <- paste0("AAACCTGAGAAACC", c("A", "C", "G", "T"))
dense <- matrix(c(3, 1, 0, 0, 0, 0, 2, 5, 1, 0, 0, 0, 1, 7, 2, 0, 0, 0, 4, 1), 5, dimnames = list(genes, cells))
counts <- as(dense, "CsparseMatrix")
about <- data.frame(
  time = factor(c("8h", "8h", "1d", NA), levels = c("8h", "1d", "3d")), reads = c(4L, NA, 10L, 5L),
  donor = c(iconv("Zoë", "UTF-8", "latin1"), "Zoë", NA, "B"), plate = as.character(1:4),
  day = as.Date("2020-03-01") + 0:3, row.names = cells
)
umap <- matrix(1:8 / 2, 4, dimnames = list(cells, c("UMAP_1", "UMAP_2")))
seurat <- function(assays, ...) make(
  "Seurat", assays = assays, active.assay = tail(names(assays), 1), meta.data = about,
  active.ident = setNames(factor(c("a", "b", "b", "a")), cells),
  reductions = list(umap = make("DimReduc", cell.embeddings = umap[4:1, ])),
  commands = list(stats::sd, sum, as.raw(1:3), .BaseNamespaceEnv, as.environment("package:stats")), ...
)
marks <- function(names, ...) sapply(list(...), function(own) setNames(names %in% own, names))
bare <- function(matrix) `dimnames<-`(matrix, list(NULL, NULL))

suppressWarnings({
  saveRDS(seurat(list(
    SCT = make("Assay", counts = counts * 2, data = counts, scale.data = matrix(0, 0, 0)),
    RNA = make("Assay", counts = counts, data = log1p(counts), scale.data = matrix(0, 0, 0)),
    integrated = make("Assay", counts = matrix(0, 0, 0), data = dense - 1, scale.data = matrix(0, 0, 0))
  ), images = list(make("VisiumV1", coordinates = data.frame(imagerow = 1:4, imagecol = 5:8, row.names = cells)))),
  "seurat4.rds")
  split <- function(first, second) seurat(list(RNA = make(
    "Assay5", layers = list(counts.1 = first, counts.2 = second),
    cells = marks(cells, counts.1 = cells[3:4], counts.2 = cells[1:2]),
    features = marks(genes, counts.1 = genes[3:5], counts.2 = genes[1:4])
  )), images = list(make("VisiumV2", boundaries = list(centroids = make("Centroids", coords = cbind(5:8, 1:4), cells = cells)))))
  saveRDS(split(bare(counts[3:5, 3:4]), bare(dense[1:4, 1:2])), "seurat5_split.rds", compress = "xz")
  saveRDS(split(make("RenameDims", dim = 3:2), bare(dense[1:4, 1:2])), "seurat5_on_disk.rds")
})
frame <- function(columns, names = NULL) make("DFrame", listData = columns, rownames = names)
experiment <- make(
  "SingleCellExperiment", colData = frame(as.list(about), cells),
  assays = make("Shallow", .xData = list2env(list(".->data" = make("SimpleList", listData = list(
    logcounts = log1p(bare(counts)), counts = as(bare(counts), "TsparseMatrix")
  ))))),
  int_colData = frame(list(reducedDims = frame(list(UMAP = unname(umap))), spatialCoords = cbind(5:8, 1:4))),
  rowRanges = make("GRanges", ranges = make("IRanges", NAMES = paste0("row", 1:5)), elementMetadata = frame(list(Symbol = genes)))
)
save(about, experiment, file = "experiment.RData", compress = "bzip2")
saveRDS(counts, "matrix.rds", version = 2)
saveRDS(as.data.frame(dense), "frame.rds")
saveRDS(list(counts, counts), "list.rds")
