"""Following the target from one frame to the next."""
