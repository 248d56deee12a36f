"""The fillers that come with dibr-engine. They register by entry point, like any others."""
