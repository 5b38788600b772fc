"""The files that `mmorbit predict` leaves."""
