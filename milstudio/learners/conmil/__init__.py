"""ConMIL: the concurrent tensor, and the concepts that are fitted to it."""
