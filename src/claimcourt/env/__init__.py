"""Episodes and their rewards: the one logic behind every interface."""
