"""What the probes of `why` show."""
