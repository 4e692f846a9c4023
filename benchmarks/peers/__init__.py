"""Other libraries, used as a competent user would. Each script is timed by `driving`."""
