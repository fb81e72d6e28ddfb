"""Figures as files for print: the specifications of `plot`, drawn by Matplotlib."""
