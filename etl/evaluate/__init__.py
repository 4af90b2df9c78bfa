"""Scores the product against labelled notes, raters and reference pairs."""
