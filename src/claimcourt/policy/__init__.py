"""A policy fitted to a table: which checks to buy on a claim, and how likely it then is to be unpayable."""
