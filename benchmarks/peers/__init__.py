"""The other side of each row, as programs for the peers' environment."""
