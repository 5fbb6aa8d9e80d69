"""Known corpora: from their own layouts to data directories."""
