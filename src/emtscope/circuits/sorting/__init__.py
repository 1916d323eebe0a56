"""The two ways to sort states into phenotypes: along the axis from E to M, and by a cluster tree."""
