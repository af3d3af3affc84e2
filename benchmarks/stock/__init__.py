"""The same work, written with stock library calls. The tests use these as references too."""
