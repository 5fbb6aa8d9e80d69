"""Calls with a speaker on each channel: finding each side's speech, and mixing the sides."""
