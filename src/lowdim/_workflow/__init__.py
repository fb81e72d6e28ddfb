"""Each command as one list of stages, over rows that come in one piece or many."""
