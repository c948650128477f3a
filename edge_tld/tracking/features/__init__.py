"""What the tracker sees: patches, gradients, texture and colour."""
