"""Which method, and how few columns: every candidate scored on rows it never saw."""
