"""The MCP server: pipelines as tools for another agent."""
