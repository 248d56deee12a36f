"""From a film and its depth, as people have them, to a source that is ready to be seen by two eyes."""
