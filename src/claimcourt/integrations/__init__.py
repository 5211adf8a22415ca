"""Adapters for other trainers and evaluators. Each is named for its library and imports only that one."""
