"""A book of hidden causes and findings, and what follows from it exactly. Knows no insurance."""
