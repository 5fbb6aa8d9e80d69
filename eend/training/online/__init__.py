"""Scenes simulated afresh for every step, from sources that are held on the training device."""
