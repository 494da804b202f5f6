"""The whole `extract` command: its time, its memory, and the scores of an exported model."""
