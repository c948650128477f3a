"""Ways to move bytes. None knows what the bytes mean."""
