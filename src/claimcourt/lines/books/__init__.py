"""Unseen books: every claim comes from a book of its own, which is shown as a manual."""
