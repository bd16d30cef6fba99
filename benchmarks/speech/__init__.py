"""Transcription: its speed beside faster-whisper, its errors and its times."""
