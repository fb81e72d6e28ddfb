"""Reduce, apply and compare, each as the list of its stages, and the model file."""
