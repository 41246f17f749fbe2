"""Photo sets in which a small part gives the class."""
