"""A Hugging Face model in this process, playing many episodes at once."""
