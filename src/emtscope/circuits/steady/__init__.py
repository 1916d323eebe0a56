"""The stable states of an ensemble of models, and how perturbations shift them."""
