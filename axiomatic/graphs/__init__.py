"""Execution graphs: guarded events, their values, and the relation algebra over them."""
