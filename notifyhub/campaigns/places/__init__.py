"""Where users are: their positions, areas of the globe, and the index between the two."""
