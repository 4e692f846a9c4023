"""What guards the ways in: rate limits, proxies and the checks at start-up."""
