"""Reading images: their pixels, their place on the map, and what their values mean."""
