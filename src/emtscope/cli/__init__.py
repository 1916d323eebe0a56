"""The command line: parse, call, write. Numeric libraries are imported inside the commands, to keep help quick."""
