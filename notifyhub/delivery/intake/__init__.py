"""Taking a notification in: checking it, planning its deliveries and storing them."""
