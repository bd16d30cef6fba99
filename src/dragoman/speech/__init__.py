"""From a recording to timed words and subtitles."""
