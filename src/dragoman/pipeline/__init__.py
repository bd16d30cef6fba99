"""Text in, text out: splits it, batches its sentences, and puts it together again."""
