"""Reports and commands as text. None knows how its bytes travel."""
