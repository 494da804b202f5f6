"""Title detection and tables of contents."""
