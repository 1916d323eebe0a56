"""Expression as a delimited table, in any of the shapes that people give it."""
