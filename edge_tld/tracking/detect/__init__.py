"""Finding the target with no help from the frame before."""
