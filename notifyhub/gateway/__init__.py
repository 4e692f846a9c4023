"""The WebSocket gateway. docs/realtime.md describes its protocol."""
