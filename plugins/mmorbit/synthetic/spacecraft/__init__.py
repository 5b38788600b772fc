"""Pictures of spacecraft, with a mask for each component."""
