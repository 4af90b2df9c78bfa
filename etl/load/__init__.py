"""Puts what the readers yield into the loaded tables, one transaction per load."""
