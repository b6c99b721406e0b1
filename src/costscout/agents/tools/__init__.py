"""The tools that agents and MCP clients share. None writes, leaves a bundle or raises at the model."""
