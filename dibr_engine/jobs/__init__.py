"""What users ask for, built on the pipeline: renders, stereo conversions and single pictures."""
