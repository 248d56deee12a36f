"""Figures, frame by frame and pooled, as files for programs and for people."""
