"""The formats of programs that write one file a sample."""
