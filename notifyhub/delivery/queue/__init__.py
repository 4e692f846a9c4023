"""Where deliveries wait: leases, changes of status, and waking the workers."""
