"""The owner of outputs: what may be replaced, by whom, and whether results are up to date."""
