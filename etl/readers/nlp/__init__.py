"""Readers of other NLP systems' output. Each yields the documents and mentions of `rows`."""
