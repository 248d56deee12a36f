"""Files in and out. Only the modules that handle video import PyAV, and only when they are used."""
