"""Our side of each row, as programs for the product's environment."""
