"""Finding a notification and showing what became of it."""
