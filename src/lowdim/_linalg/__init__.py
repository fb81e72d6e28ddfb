"""Moments that merge block by block, eigensolvers, and projection."""
