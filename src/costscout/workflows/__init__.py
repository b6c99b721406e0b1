"""The jobs that users ask for, composed from the packages below."""
