"""The outbox in a browser. Pages parse, call the same workflows as the commands, and show."""
