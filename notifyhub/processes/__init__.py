"""Running all of NotifyHub on one host: import the code once, then fork each process from it."""
