"""The prompts of models that follow instructions. general.toml describes the format."""
