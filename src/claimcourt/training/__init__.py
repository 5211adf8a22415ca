"""Imitation of the reference, then GRPO on whole episodes."""
