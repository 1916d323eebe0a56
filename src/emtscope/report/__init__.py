"""Results in words, and the one-page HTML report. Only ``sections`` and ``page`` import matplotlib."""
