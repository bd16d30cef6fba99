"""Imports decoder-only models, from safetensors and from GGUF. Read `convert.py` first."""
