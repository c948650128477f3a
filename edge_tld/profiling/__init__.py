"""`edge-tld profile`: the real loop, timed from outside. The service and the library never import it."""
