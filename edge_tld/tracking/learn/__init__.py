"""What the tracker remembers of the target and of everything else."""
