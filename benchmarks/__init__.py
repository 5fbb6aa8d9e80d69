"""Benchmarks beside other tools. Start them with run.sh; pytest collects nothing here."""
