"""From a claimed delivery to the vendor's answer, and the record of it."""
