"""The HTTP and WebSocket routes. docs/studio.md describes them."""
