"""Where frames come from: cameras, streams, files and the generated scene."""
