"""The parts of the DocILE data set: its fields as spans, and its archives."""
