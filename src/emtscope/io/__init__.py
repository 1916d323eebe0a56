"""Files in and out: one module a format. Readers report what a file says; ``prepare`` decides what it means."""
