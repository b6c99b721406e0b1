"""One loop for every role, the tools, and the prompts."""
