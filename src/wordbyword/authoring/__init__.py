"""For instructors: lay the course out, rebuild its notebooks, and export them."""
