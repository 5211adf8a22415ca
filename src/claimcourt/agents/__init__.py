"""Agents: whatever plays episodes, from the exact reference to a model behind an endpoint."""
