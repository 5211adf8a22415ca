"""OpenEnv's HTTP, WebSocket and MCP protocols, over one store of sessions."""
