"""Tell hybrid cells from mixtures of epithelial and mesenchymal ones."""
