"""Networks, and their weights in Hugging Face form."""
