"""An outbox that stays open for people to look through and decide on."""
