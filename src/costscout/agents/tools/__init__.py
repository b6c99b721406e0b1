"""The tools that agents and MCP clients share. None changes a bundle, reads outside one or raises at the model."""
