"""Training and fine-tuning. `job.py` is the way in."""
