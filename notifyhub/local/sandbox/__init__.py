"""A local stand-in for every vendor, at the wire. It needs no Django and knows no adapter."""
