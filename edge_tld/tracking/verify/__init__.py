"""Deciding what is the target: the verifier, and the integrators that join follower and detector."""
