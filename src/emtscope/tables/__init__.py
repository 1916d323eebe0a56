"""From bytes to text to a table, whatever the table is about, and back to TSV."""
