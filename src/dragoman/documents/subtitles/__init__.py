"""SubRip, WebVTT and SubStation."""
