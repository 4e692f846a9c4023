"""The delivery log beyond its retention: exported files, daily totals, and restoring."""
