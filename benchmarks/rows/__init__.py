"""The rows of the table. Each is a function of a ``Bench`` that yields lines."""
