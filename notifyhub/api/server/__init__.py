"""The HTTP server of `notifyhub serve`.

An event loop does all the waiting for clients. A thread gets a request only once it is fully read,
and leaves its response in a buffer. The loop is aiohttp's, which can tell that a client has stopped
reading and can close its connection.
"""
