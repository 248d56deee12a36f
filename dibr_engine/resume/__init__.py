"""Jobs in segments: finished pieces are kept, so that a job can go on later, or on many machines."""
