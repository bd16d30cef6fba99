"""The client of an OpenAI-compatible endpoint. Read `client.py` first."""
