"""The checks of `edge-tld doctor`. They change nothing, and open no serial port."""
