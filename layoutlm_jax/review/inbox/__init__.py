"""The review loop: documents arrive, people check their values, and a model learns from them."""
