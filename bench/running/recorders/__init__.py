"""What a job measures about a prepared method, one file for each kind of record."""
