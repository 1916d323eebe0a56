"""Files in and out. Readers report what a file says; ``cohort`` and ``clinical`` decide what it means."""
