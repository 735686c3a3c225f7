"""The GenJAX programs. Importing one imports GenJAX, so figures read their output from `bank`."""
