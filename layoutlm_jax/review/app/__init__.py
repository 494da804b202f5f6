"""The review app: its routes, and in `static` its page."""
