"""The pacer: it releases campaigns' deliveries to the workers, which cannot claim them before."""
