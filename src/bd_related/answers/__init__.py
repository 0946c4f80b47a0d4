"""What a user gets: results with their quotes and reasons, reports, and their text."""
