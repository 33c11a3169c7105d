"""What a crash leaves in persistent memory, and whether recovery copes.

Recovery is run once from each memory that a crash leaves, until no new one appears. The axioms decide small
tests and other models than ex86, and get a share of the time when exploring is slow. The operational model
decides the rest, backward where loops pile up stores, and its witnesses are replayed against the axioms.
"""
