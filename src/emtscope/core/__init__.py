"""What every layer uses: errors, notes, citations, options, limits, wording and parallel work."""
