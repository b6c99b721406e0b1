"""What the tests and benchmarks share: a stand-in for the Claude API, and a way to run the real command."""
