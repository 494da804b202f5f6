"""From predicted spans to typed, checked fields."""
