"""The EMT networks of the literature, built in."""
