"""Each patient's follow-up time and status, and what those must satisfy."""
