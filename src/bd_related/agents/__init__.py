"""Ways in for coding agents: hooks, their set-up, the `bd` shim and MCP."""
