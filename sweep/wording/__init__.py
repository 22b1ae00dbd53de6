"""The words and phrases that messages, tables and figures share. Nothing here computes a result."""
