"""`edge-tld replay`: a recorded flight through the real loop again, and what it shows about each loss."""
