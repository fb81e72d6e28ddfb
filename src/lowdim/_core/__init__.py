"""Records, notes and errors that every layer shares."""
