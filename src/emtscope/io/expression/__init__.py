"""Expression formats, each of which gives a ``Matrix``."""
