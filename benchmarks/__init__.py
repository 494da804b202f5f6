"""Speed and memory, measured against well-configured peers."""
