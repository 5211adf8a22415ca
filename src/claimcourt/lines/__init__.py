"""Lines of business: each has its claims, its documents and its tools."""
