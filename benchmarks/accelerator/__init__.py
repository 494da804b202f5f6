"""What we want to know from a GPU or TPU, and what can be estimated without one."""
