"""The service under load, under kills, and with a large store."""
