"""All that makes today's torch and mmdet 3.3 agree. Imported at start-up, so keep this empty."""
