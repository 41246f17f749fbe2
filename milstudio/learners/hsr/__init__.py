"""HSR-MIL, and the support vector machines that share its graph kernel."""
