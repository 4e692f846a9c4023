"""`notifyhub demo`: scenes that use a throwaway stack as a service would, and check the result."""
